"""Samples of any type, rate and channel count to float mono at one rate."""

from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from monitor.errors import SleepgaugeError
from monitor.jit import kernel
from monitor.units import SAMPLE_RATE, Floats

MIN_RATE, MAX_RATE = 1_000, 768_000
MAX_CHANNELS = 64
_LOUDEST = 2.0**31  # float files may hold integer-sized values; their squares must not overflow
_MIX_SAMPLES = 256  # channel weights are revised this often, and at first for every sample
_MIX_MEMORY = 0.995  # and remember a second or two
_DEAD_SHARE = 0.01  # a channel 20 dB below the loudest adds only noise
_OFFSET_STEP = 0.002  # how fast a channel's offset is followed; it must count as neither sound nor agreement


class Converter:
    """(n,) or (n, channels) samples to float32 mono. The output does not depend on the block sizes."""

    def __init__(self, source_rate: float, target_rate: int = SAMPLE_RATE) -> None:
        if not MIN_RATE <= source_rate <= MAX_RATE:
            raise SleepgaugeError(f"A sample rate of {source_rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz.")
        self._resampler = None
        if source_rate != target_rate:
            self._resampler = soxr.ResampleStream(source_rate, target_rate, 1)
        self._mix: Floats = np.empty((4, 0))
        self._reference = self._position = 0

    def push(self, samples: NDArray[Any]) -> Floats:
        samples = to_float(np.asarray(samples))
        if samples.ndim == 2:
            samples = samples[:, 0] if samples.shape[1] == 1 else self._mono(samples)
        return np.asarray(self._resampler.resample_chunk(samples)) if self._resampler else samples

    def flush(self) -> Floats:
        nothing = np.empty(0, np.float32)
        return self._resampler.resample_chunk(nothing, last=True) if self._resampler else nothing

    def _mono(self, samples: Floats) -> Floats:
        channels = samples.shape[1]
        if self._mix.shape[1] != channels:
            self._mix = np.zeros((4, channels))
            self._mix[0], self._reference, self._position = 1 / channels, 0, 0
        mono = np.empty(len(samples), np.float32)
        self._reference = _mix_down(np.ascontiguousarray(samples), self._mix, self._reference, self._position, mono)
        self._position += len(samples)
        return mono


def to_float(samples: NDArray[Any]) -> Floats:
    """float32 around -1 to 1, in the same shape. What is not a number becomes 0."""
    if samples.ndim not in (1, 2) or (samples.ndim == 2 and not 0 < samples.shape[1] <= MAX_CHANNELS):
        raise SleepgaugeError(f"Samples of shape {samples.shape}: give (samples,) or (samples, channels).")
    if samples.dtype.kind == "f":
        if samples.dtype == np.float32 and np.abs(samples).max(initial=0) <= _LOUDEST:
            return samples
        usable = np.abs(samples, dtype=np.float64) <= _LOUDEST  # false for NaN
        return np.where(usable, samples, 0).astype(np.float32)
    if samples.dtype.kind not in "iu" or samples.itemsize > 4:
        raise SleepgaugeError(f"Samples of type {samples.dtype}: give floats, or integers of 8 to 32 bits.")
    scaled: Floats = np.multiply(samples, 2.0 ** (1 - 8 * samples.itemsize), dtype=np.float32)
    return scaled - np.float32(1) if samples.dtype.kind == "u" else scaled


@kernel
def _mix_down(samples: Floats, mix: Floats, reference: int, position: int, mono: Floats) -> int:
    """The mean of the live channels, with inverted ones turned over: a plain mean would cancel those.

    A channel is inverted if it opposes the `reference`, a loud one. Returns the reference to go on with.
    """
    weights, energy, agreement, offset = mix[0], mix[1], mix[2], mix[3]
    for at in range(len(samples)):
        total, pace = 0.0, max(_OFFSET_STEP, 1 / (position + at + 1))
        guide = samples[at, reference] - offset[reference]
        for channel in range(len(weights)):
            total += weights[channel] * samples[at, channel]
            sound = samples[at, channel] - offset[channel]
            offset[channel] += pace * sound
            if position + at:
                energy[channel] += sound * sound
                agreement[channel] += sound * guide
        mono[at] = total
        if (position + at + 1) % _MIX_SAMPLES == 0 or position + at < _MIX_SAMPLES:
            loudest, live, sign = max(energy), 0, -1 if weights[reference] < 0 else 1
            for channel in range(len(weights)):
                inverted = agreement[channel] < -0.5 * np.sqrt(energy[channel] * energy[reference])
                weights[channel] = (energy[channel] >= _DEAD_SHARE * loudest) * (-sign if inverted else sign)
                live += weights[channel] != 0
            if energy[reference] < loudest / 2:
                for channel in range(len(weights) - 1, -1, -1):
                    reference = channel if energy[channel] == loudest else reference
                    agreement[channel] = 0
            for channel in range(len(weights)):
                weights[channel] /= live
                energy[channel] *= _MIX_MEMORY
                agreement[channel] *= _MIX_MEMORY
    return reference
