"""Brings a microphone to the level of a model's corpus, for models that have no level normalisation."""

from collections import deque
from dataclasses import replace

import numpy as np

from monitor.admission.ticks import Tick
from monitor.frontend.frames import NO_FRAMES
from monitor.frontend.smile import ENERGY
from monitor.units import FRAME_RATE, FRAME_SAMPLES, Floats

_FIRST_FRAMES = 150  # of speech, before the level is known
_MEMORY_FRAMES = 30 * FRAME_RATE  # long enough that a soft sentence stays softer than a loud one
_JUMP_FRAMES, _JUMP = 4 * FRAME_RATE, 10 ** (10 / 20)  # speech this far off for so long is a turn of the gain knob
_TOLERANCE = 10 ** (3 / 20)
_REMEMBERED_BLOCKS = 4096


class GainMatcher:
    """Only speech moves the gain. Speech that was analysed under quite another gain is dropped."""

    def __init__(self, corpus_rms: float) -> None:
        self._wanted_rms = corpus_rms
        self._gain = 1.0
        self._changes: deque[tuple[int, float]] = deque([(0, 1.0)], _REMEMBERED_BLOCKS)  # frame, and gain from it on
        self._rms, self._frames = 0.0, 0
        self._recent: Floats = np.empty(0)

    @property
    def gain_db(self) -> float:
        return float(20 * np.log10(self._gain))

    def amplify(self, samples: Floats, position: int) -> Floats:
        """`position` is the number of the first sample in the stream."""
        if self._gain != self._changes[-1][1]:
            self._changes.append((position // FRAME_SAMPLES, self._gain))
        return samples * np.float32(self._gain)

    def hear(self, tick: Tick) -> Tick:
        if not len(tick.frames):
            return tick
        times = tick.frames.measures["time"]
        while len(self._changes) > 1 and self._changes[1][0] <= times[0]:
            self._changes.popleft()
        starts, gains = np.array(self._changes).T
        gains = gains[np.maximum(starts.searchsorted(times, "right") - 1, 0)]
        self._follow(tick.frames.values[:, ENERGY] / gains)
        if self._frames < _FIRST_FRAMES:
            return replace(tick, frames=NO_FRAMES)
        self._gain = self._wanted_rms / max(self._rms, 1e-9)
        return replace(tick, frames=tick.frames[(gains < self._gain * _TOLERANCE) & (gains > self._gain / _TOLERANCE)])

    def _follow(self, rms: Floats) -> None:
        self._recent = np.concatenate([self._recent, rms])[-_JUMP_FRAMES:]
        self._frames = min(self._frames + len(rms), _MEMORY_FRAMES)
        self._rms += (float(rms.mean()) - self._rms) * min(1, len(rms) / self._frames)
        if not self._rms / _JUMP <= self._recent.mean() <= self._rms * _JUMP:
            self._rms, self._frames = float(self._recent[-_FIRST_FRAMES:].mean()), _FIRST_FRAMES
            self._recent = self._recent[-_FIRST_FRAMES:]
