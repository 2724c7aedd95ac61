"""Tells a call with one person on each channel from ordinary stereo, where all channels hear the same."""

import numpy as np
import soxr

from monitor.frontend.chain import describe_clip
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.units import FRAME_RATE, SAMPLE_RATE, Floats

_STEP_SECONDS = 0.1
_ALONE_RATIO = 10**0.8  # a channel 8 dB above another has the sound to itself; spaced microphones differ by less
_ABOVE_FLOOR = 10.0
_FLOOR_RISE = 10**0.01  # each step, or 1 dB a second
_FAINTEST = 1e-11
_NEEDED_STEPS = 8  # of sound on one channel alone; each step of shared sound takes half of one away
_SAMPLE_STEPS = 30  # the latest, which the speech gate hears
_LEAST_SPEECH_SECONDS = 0.6
_PATIENCE_STEPS = 10


class TalkerCheck:
    """Watches (n, channels) samples for two channels that each have speech which the other lacks."""

    def __init__(self, rate: int, channels: int) -> None:
        self._rate = rate
        self._step = round(_STEP_SECONDS * rate)
        self._recent: Floats = np.empty((0, channels), np.float32)
        self._judged = 0  # samples of `_recent`
        self._floor = np.full(channels, np.inf)
        self._evidence = np.zeros((channels, channels))  # that one channel has sound which the other lacks
        self._heard: dict[tuple[int, int], Floats | None] = {}  # that sound; None once it has proved to be speech
        self._doubt_steps = 0
        self.channels: tuple[int, int] | None = None  # the two talkers', counted from 0

    @property
    def in_doubt(self) -> bool:
        """Whether the latest samples may turn out to be a second talker's."""
        return self._doubt_steps > 0

    def push(self, samples: Floats) -> None:
        recent = np.concatenate([self._recent, samples])
        count = (len(recent) - self._judged) // self._step
        steps = recent[self._judged :][: count * self._step].reshape(count, self._step, recent.shape[1])
        changes = np.diff(np.ascontiguousarray(steps.transpose(0, 2, 1)))  # free of offset and rumble
        for energy in np.einsum("sct,sct->sc", changes, changes) / self._step:
            self._judged += self._step
            self._judge(np.maximum(energy, _FAINTEST), recent[: self._judged][-_SAMPLE_STEPS * self._step :])
        dropped = max(0, self._judged - _SAMPLE_STEPS * self._step)
        self._recent, self._judged = recent[dropped:], self._judged - dropped

    def _judge(self, energy: Floats, recent: Floats) -> None:
        self._floor = np.minimum(self._floor * _FLOOR_RISE, energy)
        self._doubt_steps -= 1
        loudest = int(energy.argmax())
        if energy[loudest] < _ABOVE_FLOOR * self._floor[loudest] or self.channels:
            return
        alone = energy[loudest] > _ALONE_RATIO * energy
        self._evidence[loudest] = np.maximum(0, self._evidence[loudest] + np.where(alone, 1, -0.5))
        for other in np.flatnonzero(alone).tolist():
            pair, reverse = (loudest, other), (other, loudest)
            if reverse in self._heard:
                self._doubt_steps = _PATIENCE_STEPS
            if self._evidence[pair] >= _NEEDED_STEPS:
                self._evidence[pair] = 0
                if pair not in self._heard or self._heard[pair] is not None:
                    self._heard[pair] = recent[:, loudest].copy()
                if reverse in self._heard and self._is_speech(reverse) and self._is_speech(pair):
                    self.channels = min(pair), max(pair)

    def _is_speech(self, pair: tuple[int, int]) -> bool:
        """Music that moves from side to side is no talker."""
        if (samples := self._heard[pair]) is not None:
            mono = soxr.resample(samples, self._rate, SAMPLE_RATE)
            if len(describe_clip(mono, SPEECH_FRONT_END)) < _LEAST_SPEECH_SECONDS * FRAME_RATE:
                del self._heard[pair]
                return False
            self._heard[pair] = None
        return True
