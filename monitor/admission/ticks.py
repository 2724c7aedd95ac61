"""The front end's output, cut at fixed moments of stream time so that block sizes cannot matter."""

from dataclasses import dataclass

import numpy as np

from monitor.frontend.chain import FrontEnd
from monitor.frontend.frames import NO_FRAMES, Frames, joined
from monitor.frontend.settings import FrontEndSettings
from monitor.units import FRAME_SAMPLES, Floats

TICK_FRAMES = 50  # speech is judged this often, however long the hop
_LONGEST_TICKED_GAP_FRAMES = 6000  # a night's sleep of the laptop is not spelled out hop by hop


@dataclass(frozen=True, slots=True)
class Tick:
    """The speech decided on up to frame `time` of the stream, and the state if there was no sound to hear."""

    time: int
    frames: Frames
    state: str | None = None


class Ticker:
    """16 kHz samples, and gaps in them, to ticks. Every hop ends on a tick."""

    def __init__(self, settings: FrontEndSettings, hop_frames: int = TICK_FRAMES, *, bulk: bool = False) -> None:
        self._settings, self._bulk = settings, bulk
        self._hop_frames = hop_frames
        self._front_end: FrontEnd | None = None
        self.samples = 0  # of stream so far, gaps included
        self._origin = self._time = 0
        self._frames = NO_FRAMES
        self._last_speech_time = -1
        self._dead: set[int] = set()

    @property
    def running(self) -> bool:
        return self._front_end is not None

    @property
    def level_db(self) -> float:
        front_end = self._front_end
        return front_end.level_db if front_end else -np.inf

    def push(self, samples: Floats, *, wait: bool = True, last: bool = False) -> list[Tick]:
        if self._front_end is None:
            self._front_end = FrontEnd(self._settings, bulk=self._bulk)
            self._origin = self.samples // FRAME_SAMPLES
        self.samples += len(samples)
        frames = self._front_end.push(samples, wait=wait, last=last)
        if len(frames):
            measures = frames.measures
            if self._origin:  # a front end counts from its own start
                measures["time"] += self._origin
                measures["decided"] += self._origin
                measures["pause_frames"][0] = measures["time"][0] - self._last_speech_time - 1
            self._frames, self._last_speech_time = joined([self._frames, frames]), measures["time"][-1]
        self._dead.update((self._front_end.dead_times + self._origin).tolist())
        settled = self._origin + self._front_end.settled
        if last:
            self.close()
        return self._cut(settled, None)

    def skip(self, samples: int, state: str) -> list[Tick]:
        """A gap. The push before it must have been a `last` one."""
        self.samples += samples
        now = self.samples // FRAME_SAMPLES
        if now - self._time > _LONGEST_TICKED_GAP_FRAMES:
            self._time = max(self._time, now // self._hop_frames * self._hop_frames - 1)
        return self._cut(now, state)

    def remainder(self) -> Tick:
        """At the end of a clip, the speech since the last tick."""
        frames, self._frames = self._frames, NO_FRAMES
        return Tick(self.samples // FRAME_SAMPLES, frames)

    def close(self) -> None:
        if self._front_end:
            self._front_end.close()
            self._front_end = None

    def _cut(self, settled: int, state: str | None) -> list[Tick]:
        times = []
        while True:
            time = min(self._time + TICK_FRAMES, (self._time // self._hop_frames + 1) * self._hop_frames)
            if time > settled:
                break
            times.append(time)
            self._time = time
        if not times:
            return []
        frames = self._frames
        stops = frames.measures["decided"].searchsorted(times).tolist()
        self._frames = frames[stops[-1] :]
        ticks = [
            Tick(time, frames[start:stop], "no_signal" if time - 1 in self._dead else state)
            for time, start, stop in zip(times, [0, *stops], stops, strict=False)
        ]
        self._dead = {time for time in self._dead if time >= self._time}
        return ticks
