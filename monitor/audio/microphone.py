"""A microphone that keeps true time through overflows, stalls and unplugging."""

import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from monitor.audio import devices, portaudio
from monitor.audio.convert import Converter
from monitor.audio.source import Gap
from monitor.errors import SleepgaugeError
from monitor.units import Floats

BLOCK_SECONDS = 0.25  # each wake-up costs CPU; a longer block would delay the reading
_QUEUE_SECONDS = 10  # audio beyond this is dropped, and counted
_STALL_SECONDS = 1.5
_FIRST_BLOCK_SECONDS = 2.5  # Bluetooth headsets and sound servers take a moment to start
_LATE_SECONDS = 0.75  # lateness beyond this is lost audio, not jitter
_RETRY_SECONDS = 1.0
_WATCH_SECONDS = 5.0  # each question to the sound server starts a process
_SLEW = 0.01  # of each block's lateness is put down to the difference of two clocks
_CLOSE_SECONDS = 0.5


def clock() -> float:
    """Seconds that never go back, and go on while the computer sleeps."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    elif sys.platform == "darwin":
        return time.clock_gettime(time.CLOCK_MONOTONIC)
    else:
        return time.monotonic()


@dataclass(frozen=True)
class _Block:
    samples: Floats
    rate: int
    arrival: float
    after_loss: bool


class Microphone:
    """Yields 16 kHz mono blocks and gaps without end, and never blocks for long.

    Finds the device at once, and opens it on entering. A thread reopens it by name whenever it stalls;
    PortAudio may hang on a dead device, so nothing waits long for that thread. While `watch_name` says so,
    `name` follows a sound server that changes its default source.
    """

    def __init__(self, device: str | None = None, *, watch_name: Callable[[], bool] = lambda: False) -> None:
        self._device = devices.find_microphone(device)
        self.name = devices.identify(self._device) or self._device.name
        self._watch_name = watch_name
        self._queue: queue.Queue[_Block] = queue.Queue(round(_QUEUE_SECONDS / BLOCK_SECONDS))
        self.delay_seconds = 0.0  # how long the latest block waited in the queue
        self._dropped = False
        self._deadline = 0.0  # for the next block
        self._closing = threading.Event()

    def __enter__(self) -> Self:
        self._thread = threading.Thread(target=self._keep_open, args=(self._open(),), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join(_CLOSE_SECONDS)

    def __iter__(self) -> Iterator[Floats | Gap]:
        covered = clock()  # the moment that the stream has reached
        converter, rate = Converter(self._device.sample_rate), self._device.sample_rate
        started = stalled = False
        owed = 0.0  # seconds counted as a gap that a buffer may yet deliver
        while True:
            patience = BLOCK_SECONDS if stalled else _STALL_SECONDS if started else _FIRST_BLOCK_SECONDS
            try:
                block = self._queue.get(timeout=patience)
            except queue.Empty:
                missed = max(0.0, clock() - covered)
                covered, owed, started, stalled = covered + missed, owed + missed, True, True
                yield Gap(missed, "no_device")
                continue
            seconds, self.delay_seconds = len(block.samples) / block.rate, clock() - block.arrival
            late = block.arrival - seconds - covered
            if not started:
                covered, late, started = covered + late, 0.0, True
            if late > (0.01 if block.after_loss or stalled else _LATE_SECONDS):
                yield Gap(late, "no_device" if stalled else "lost_audio")
                covered, owed, late = covered + late, owed + late, 0.0
            stalled = False
            if late < -2 * BLOCK_SECONDS and owed > 0:
                owed -= seconds
                continue
            covered += seconds + _SLEW * late
            if block.rate != rate:
                converter, rate = Converter(block.rate), block.rate
            yield converter.push(block.samples)

    def _open(self) -> Any:
        self._deadline = clock() + _FIRST_BLOCK_SECONDS
        return portaudio.open_stream(self._device, BLOCK_SECONDS, self._callback)

    def _callback(self, rate: int) -> Callable[..., None]:
        def receive(samples: Floats, _frames: int, _time: object, status: object) -> None:
            now = clock()
            self._deadline = now + _STALL_SECONDS
            try:
                self._queue.put_nowait(_Block(samples.copy(), rate, now, self._dropped or bool(status)))
                self._dropped = False
            except queue.Full:
                self._dropped = True

        return receive

    def _keep_open(self, stream: Any) -> None:
        watched = clock()
        while not self._closing.wait(_RETRY_SECONDS):
            reopen = stream is None or clock() > self._deadline
            if watch := reopen or clock() - watched > _WATCH_SECONDS:
                watched = clock()
            if reopen or (watch and devices.is_unplugged(self._device)):
                if stream is not None:
                    stream.close()
                stream = None
                with suppress(SleepgaugeError, portaudio.library().PortAudioError):
                    portaudio.rescan()
                    if (found := devices.find_microphone(self._device.name)).name == self._device.name:
                        self._device = found
                        stream = self._open()
            if watch and self._watch_name():
                self.name = devices.identify(self._device) or self.name
        if stream is not None:
            stream.close()
