"""The audio behind one row of a corpus: a file, or a segment of one."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from monitor.audio.recording import MAX_CLIP_SECONDS, Recording, read_clip
from monitor.errors import SleepgaugeError
from monitor.units import SAMPLE_RATE, Floats

_OVERRUN_SECONDS = 0.1  # an end that was rounded may lie this far past the file's


@dataclass(frozen=True)
class Segment:
    """Seconds from the start of a file, and a channel and a track counted from 1. None means all, or the default."""

    start: float | None = None
    end: float | None = None
    channel: int | None = None
    track: int | None = None

    @property
    def title(self) -> str:
        """To follow a file's name."""
        return "".join(f" {name}={value:g}" for name, value in vars(self).items() if value)


@dataclass(frozen=True)
class Clip:
    """`digest` stands for the file's bytes and the segment."""

    path: Path
    digest: str
    segment: Segment = Segment()
    seconds: float = 0.0  # where that is known

    @property
    def short_digest(self) -> str:
        """Enough of the digest to know the clip again."""
        return self.digest[:12]

    def read(self, sample_rate: int = SAMPLE_RATE) -> Floats:
        """Raises `SleepgaugeError` if it cannot be read whole."""
        return self.read_with_messages(sample_rate)[0]

    def read_with_messages(self, sample_rate: int = SAMPLE_RATE) -> tuple[Floats, list[str]]:
        segment = self.segment
        recording = Recording(self.path, track=segment.track, channel=segment.channel, sample_rate=sample_rate)
        if segment.start or segment.end is not None:
            status = self.path.stat()
            key = self.path, status.st_mtime_ns, status.st_size, segment.track, segment.channel, sample_rate
            samples, recording = _cursor.cut(key, recording, segment.start or 0.0, segment.end)
        else:
            samples = read_clip(recording)
        if recording.damage:
            raise SleepgaugeError(f"{self.path} is cut short or damaged. Restore it, or save what is there anew.")
        return samples, recording.messages


class _Cursor(threading.local):
    """Goes on from a thread's last segment. Decoding each from the file's start would take quadratic time."""

    key: object = None
    _position = 0  # in the file, of the first held sample

    def cut(self, key: object, recording: Recording, start: float, end: float | None) -> tuple[Floats, Recording]:
        rate = recording.sample_rate
        first = round(start * rate)
        if key != self.key or first < self._position:
            self._recording, self._position = recording, 0
            self._blocks: Iterator[Floats] = iter(recording)
            self._held: Floats = np.empty(0, np.float32)
        self.key = None  # until this segment has been read without an error
        stop = first + MAX_CLIP_SECONDS * rate + 1 if end is None else round(end * rate)
        blocks, reached = [self._held], self._position + len(self._held)
        while reached < stop and (block := next(self._blocks, None)) is not None:
            if reached <= first:
                blocks, self._position = [], reached
            blocks.append(block)
            reached += len(block)
        self._held, self.key = np.concatenate(blocks), key
        if reached <= first or (end is not None and end > reached / rate + _OVERRUN_SECONDS):
            raise SleepgaugeError(
                f"the segment reaches past the end of {recording.name}, at {reached / rate:.2f} s. "
                "Give start and end in seconds from the start of the file."
            )
        self._held, self._position = self._held[first - self._position :], first
        if min(stop, reached) - first > MAX_CLIP_SECONDS * rate:
            raise SleepgaugeError(f"the segment is longer than {MAX_CLIP_SECONDS // 60} minutes. Cut it into several.")
        return self._held[: stop - first], self._recording


_cursor = _Cursor()
