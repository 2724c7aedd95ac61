"""The front end's output, cut at fixed moments of stream time so that block sizes cannot matter."""

from dataclasses import dataclass

import numpy as np

from monitor.frontend.chain import NO_FRAMES, NO_MARKS, FrontEnd
from monitor.frontend.level import TIME
from monitor.model.bags import BagFeatures
from monitor.units import FRAME_SAMPLES, Floats, Ints

_TICK_FRAMES = 50  # speech is screened this often, however long the hop
_LONGEST_TICKED_GAP_FRAMES = 6000  # a night's sleep of the laptop is not spelled out hop by hop


@dataclass(frozen=True)
class Tick:
    """The speech decided on up to frame `time` of the stream, and the state if there was no sound to hear."""

    time: int
    frames: Floats
    marks: Floats
    words: Ints
    state: str | None


class Ticker:
    """16 kHz samples, and gaps in them, to ticks. Every hop ends on a tick."""

    def __init__(self, features: BagFeatures, hop_frames: int) -> None:
        self._features = features
        self._hop_frames = hop_frames
        self._front_end: FrontEnd | None = None
        self._samples = self._origin = self._time = 0
        self._frames, self._marks = NO_FRAMES, NO_MARKS
        self._dead: set[float] = set()

    @property
    def running(self) -> bool:
        return self._front_end is not None

    @property
    def level_db(self) -> float:
        return self._front_end.level_db if self._front_end else -np.inf

    def push(self, samples: Floats, *, wait: bool = True, last: bool = False) -> list[Tick]:
        if self._front_end is None:
            self._front_end = FrontEnd(self._features.settings.front_end)
            self._origin = self._samples // FRAME_SAMPLES
        self._samples += len(samples)
        frames, marks = self._front_end.push(samples, wait=wait, last=last)
        if len(frames):
            marks[:, TIME] += self._origin
            self._frames = np.concatenate([self._frames, frames])
            self._marks = np.concatenate([self._marks, marks])
        self._dead.update((self._front_end.dead_times + self._origin).tolist())
        settled = self._origin + self._front_end.settled
        if last:
            self.close()
        return self._cut(settled, None)

    def skip(self, samples: int, state: str) -> list[Tick]:
        """A gap. The push before it must have been a `last` one."""
        self._samples += samples
        now = self._samples // FRAME_SAMPLES
        if now - self._time > _LONGEST_TICKED_GAP_FRAMES:
            self._time = now // self._hop_frames * self._hop_frames - 1
        return self._cut(now, state)

    def close(self) -> None:
        if self._front_end:
            self._front_end.close()
            self._front_end = None

    def _cut(self, settled: int, state: str | None) -> list[Tick]:
        times = []
        while True:
            time = min(self._time + _TICK_FRAMES, (self._time // self._hop_frames + 1) * self._hop_frames)
            if time > settled:
                break
            times.append(time)
            self._time = time
        if not times:
            return []
        stops = self._marks[:, TIME].searchsorted(times).tolist()
        frames, marks = self._frames[: stops[-1]], self._marks[: stops[-1]]
        self._frames, self._marks = self._frames[stops[-1] :], self._marks[stops[-1] :]
        words = self._features.quantiser.words(frames) if len(frames) else np.empty((0, 0), np.int32)
        ticks = [
            Tick(time, frames[a:b], marks[a:b], words[a:b], "no_signal" if time - 1 in self._dead else state)
            for time, a, b in zip(times, [0, *stops], stops, strict=False)
        ]
        self._dead = {time for time in self._dead if time >= self._time}
        return ticks
