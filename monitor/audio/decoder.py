"""A track of a file or a pipe as samples at their own rate, with the holes in its timestamps."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import av
import numpy as np
from numpy.typing import NDArray

from monitor.audio.container import Container
from monitor.audio.input import Input
from monitor.errors import SleepgaugeError

_LEAST_HOLE_SECONDS = 0.2  # timestamps of calls jitter by less
_LONGEST_HOLE_SECONDS = 86_400  # beyond this, the timestamp is taken for damage


@dataclass(frozen=True)
class Sound:
    """(n, channels) samples. `hole_seconds` passed with no audio before them."""

    samples: NDArray[Any]
    rate: int
    hole_seconds: float


class Decoder:
    """Opens a local file, or standard input for `-`, on entering. `track` counts from 1; None is the default one.

    Raises `SleepgaugeError` for what cannot be read at all. After `sounds`, `damaged` says if a part was lost.
    """

    def __init__(self, path: str | Path, name: str, track: int | None) -> None:
        self._path, self._name, self._wanted = path, name, track
        self.damaged = False

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            try:
                place = sys.stdin.fileno() if self._path == "-" else self._path
                source = Input(stack.enter_context(open(place, "rb", 0, closefd=self._path != "-")))
            except OSError as error:
                raise SleepgaugeError(f"Cannot open {self._name}: {error.strerror}. Check the path.") from None
            stack.callback(source.raise_interrupt)
            self.piped = source.size is None
            try:
                self._container = Container(source)
            except av.FFmpegError:
                raise SleepgaugeError(
                    f"{self._name} is empty, damaged or not audio. Give a recording such as WAV, FLAC, MP3 or M4A."
                ) from None
            stack.callback(lambda: self._container.close())
            self.track_count = len(self._container.tracks)
            self.track = self._wanted or self._container.default_track + 1
            self.channel_count = int(self._checked_track().codec_context.channels)
            self._close = stack.pop_all().close
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def sounds(self, block_seconds: float) -> Iterator[Sound]:
        """Blocks of about this length. Joined files may change their rate and channels on the way."""
        fifo, form, hole_seconds, decoded = av.AudioFifo(), None, 0.0, False
        for frame, hole_before in self._frames():
            changed = form != (form := (frame.format.name, frame.layout.name, frame.sample_rate))
            if changed or hole_before:
                if fifo.samples:
                    yield _sound(fifo, hole_seconds)
                fifo, hole_seconds = av.AudioFifo(), hole_before
            frame.pts, decoded = None, True
            fifo.write(frame)
            if fifo.samples >= block_seconds * frame.sample_rate:
                yield _sound(fifo, hole_seconds)
                hole_seconds = 0.0
        if fifo.samples:
            yield _sound(fifo, hole_seconds)
        if not decoded and self.piped and "mp4" in self._container.format:
            raise SleepgaugeError(
                f"{self._name} is an M4A or MP4 file with its index at the end, which a pipe cannot reach. "
                "Give the file by name."
            )
        if not decoded and self.damaged:
            raise SleepgaugeError(f"{self._name} is damaged: none of it decodes. Restore it from a copy.")

    def _checked_track(self) -> Any:
        tracks = self._container.tracks
        if tracks and not 1 <= self.track <= len(tracks):
            count = "one audio track" if len(tracks) == 1 else f"{len(tracks)} audio tracks"
            raise SleepgaugeError(f"{self._name} has {count}, so there is no track {self.track}. Choose another.")
        if not tracks or tracks[self.track - 1].codec_context is None:
            fix = "Choose another with --track." if len(tracks) > 1 else "Give a file that holds sound."
            raise SleepgaugeError(f"{self._name} has no audio track to decode. {fix}")
        return tracks[self.track - 1]

    def _frames(self) -> Iterator[tuple[Any, float]]:
        """Each frame of each joined file, with the seconds that its timestamp skips."""
        while True:
            self._checked_track()
            yield from self._timed(self._container.frames(self.track - 1))
            self.damaged |= self._container.damaged
            finished, following = self._container, self._container.following
            if following is None:
                return
            self._container, finished.following = following, None
            finished.close()

    def _timed(self, frames: Iterator[Any]) -> Iterator[tuple[Any, float]]:
        due = None  # the timestamp that the next frame has if nothing is missing
        rates = set()  # after a change of rate, timestamps are in the wrong unit
        for frame in frames:
            rates.add(frame.sample_rate)
            time, hole_seconds = frame.time if len(rates) == 1 else None, 0.0
            if time is not None and (due is None or abs(time - due) > _LEAST_HOLE_SECONDS):
                hole_seconds, due = 0.0 if due is None else max(0.0, time - due), time
            if hole_seconds > _LONGEST_HOLE_SECONDS:
                hole_seconds, self.damaged = 0.0, True
            self.damaged |= hole_seconds > 0 and self._container.format == "flac"  # which cannot leave a hole
            if due is not None:
                due += frame.samples / frame.sample_rate
            yield frame, hole_seconds


def _sound(fifo: av.AudioFifo, hole_seconds: float) -> Sound:
    frame: Any = fifo.read()
    if frame.format.name.startswith("s64"):  # which PyAV cannot hand to NumPy
        (frame,) = av.AudioResampler("flt").resample(frame)
    samples = frame.to_ndarray()
    samples = samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1)
    return Sound(np.asarray(samples), frame.sample_rate, hole_seconds)
