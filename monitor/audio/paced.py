"""A recording played at a chosen speed."""

import time
from collections.abc import Iterator

from monitor.audio.recording import Recording
from monitor.units import SAMPLE_RATE, Floats


class Paced:
    """Holds each block back until it would have been heard, at `speed` times real time."""

    def __init__(self, recording: Recording, speed: float, name: str | None = None) -> None:
        self._recording = recording
        self._speed = speed
        self.name = name or recording.name

    def __iter__(self) -> Iterator[Floats]:
        start, samples = time.monotonic(), 0
        for block in self._recording:
            samples += len(block)
            if (early := start + samples / SAMPLE_RATE / self._speed - time.monotonic()) > 0:
                time.sleep(early)
            yield block
