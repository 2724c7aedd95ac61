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


class Converter:
    """(n,) or (n, channels) samples to float32 mono. The output does not depend on the block sizes."""

    def __init__(self, source_rate: float, target_rate: int = SAMPLE_RATE) -> None:
        if not MIN_RATE <= source_rate <= MAX_RATE:
            raise SleepgaugeError(f"A sample rate of {source_rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz.")
        self._resampler = None
        if source_rate != target_rate:
            self._resampler = soxr.ResampleStream(source_rate, target_rate, 1)
        self._mix: Floats = np.empty((3, 0))
        self._position = 0

    def push(self, samples: NDArray[Any]) -> Floats:
        samples = _to_float(np.asarray(samples))
        if samples.ndim == 2:
            samples = samples[:, 0] if samples.shape[1] == 1 else self._mono(samples)
        return np.asarray(self._resampler.resample_chunk(samples)) if self._resampler else samples

    def flush(self) -> Floats:
        nothing = np.empty(0, np.float32)
        return self._resampler.resample_chunk(nothing, last=True) if self._resampler else nothing

    def _mono(self, samples: Floats) -> Floats:
        channels = samples.shape[1]
        if self._mix.shape[1] != channels:
            self._mix = np.stack([np.full(channels, 1 / channels), np.zeros(channels), np.zeros(channels)])
        mono = np.empty(len(samples), np.float32)
        _mix_down(np.ascontiguousarray(samples), self._mix, self._position, mono)
        self._position += len(samples)
        return mono


def _to_float(samples: NDArray[Any]) -> Floats:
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
def _mix_down(samples: Floats, mix: Floats, position: int, mono: Floats) -> None:
    """The mean of the live channels, with inverted ones turned over: a plain mean would cancel those."""
    weights, energy, agreement = mix[0], mix[1], mix[2]
    for at in range(len(samples)):
        total = 0.0
        for channel in range(len(weights)):
            total += weights[channel] * samples[at, channel]
            energy[channel] += samples[at, channel] ** 2
            agreement[channel] += samples[at, channel] * samples[at, 0]
        mono[at] = total
        if (position + at + 1) % _MIX_SAMPLES == 0 or position + at < _MIX_SAMPLES:
            loudest, live = max(energy), 0
            for channel in range(len(weights)):
                inverted = agreement[channel] < -0.5 * np.sqrt(energy[channel] * energy[0])
                weights[channel] = (energy[channel] >= _DEAD_SHARE * loudest) * (-1 if inverted else 1)
                live += weights[channel] != 0
            for channel in range(len(weights)):
                weights[channel] /= live
                energy[channel] *= _MIX_MEMORY
                agreement[channel] *= _MIX_MEMORY
