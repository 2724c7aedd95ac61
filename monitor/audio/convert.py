"""Samples of any type, rate and channel count to float mono at one rate."""

from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from monitor.errors import SleepgaugeError, checked_number
from monitor.jit import kernel
from monitor.units import SAMPLE_RATE, Floats

MIN_RATE, MAX_RATE = 1_000, 768_000
MAX_CHANNELS = 64
_LOUDEST = 2.0**31  # float files may hold integer-sized values; their squares must not overflow
_MIX_SAMPLES = 256  # channel weights are revised this often, and at first for every sample
_MIX_MEMORY = 0.995  # and remember a second or two
_DEAD_SHARE = 0.01  # a channel 20 dB below the loudest adds only noise
_FIRST_SAMPLE_WEIGHT = 1e-12  # it may be all offset, so it counts only until there is a second
_OFFSET_STEP = 0.002  # how fast a channel's offset is followed; it must count as neither sound nor agreement


class Converter:
    """(n,) or (n, channels) samples to float32 mono. The output does not depend on the block sizes."""

    def __init__(self, source_rate: float, target_rate: int = SAMPLE_RATE) -> None:
        checked_number(source_rate, "a sample rate in Hz", MIN_RATE, MAX_RATE)
        self._resampler = None
        if source_rate != target_rate:
            self._resampler = soxr.ResampleStream(source_rate, target_rate, 1)
        self._mix: Floats = np.empty((4, 0))
        self._reference = self._position = 0

    def push(self, samples: NDArray[Any]) -> Floats:
        samples = to_float(as_samples(samples))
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


def as_samples(given: object) -> NDArray[Any]:
    """An array of a shape and a type that cannot be misread."""
    try:
        samples = np.asarray(given)
    except ValueError, TypeError:
        raise SleepgaugeError("Samples of uneven shape: give (samples,) or (samples, channels).") from None
    if samples.dtype.kind != "f" and (samples.dtype.kind not in "iu" or samples.itemsize > 4):
        kind = samples.dtype if samples.ndim else type(given).__name__
        raise SleepgaugeError(f"Samples of type {kind}: give an array of floats, or of integers of 8 to 32 bits.")
    if samples.ndim not in (1, 2) or (samples.ndim == 2 and not 0 < samples.shape[1] <= MAX_CHANNELS):
        raise SleepgaugeError(f"Samples of shape {samples.shape}: give (samples,) or (samples, channels).")
    return samples


def to_float(samples: NDArray[Any]) -> Floats:
    """float32 around -1 to 1, in the same shape. What is not a number becomes 0."""
    if samples.dtype.kind == "f":
        if samples.dtype == np.float32 and np.abs(samples).max(initial=0) <= _LOUDEST:
            return samples
        usable = np.abs(samples, dtype=np.float64) <= _LOUDEST  # false for NaN
        return np.where(usable, samples, 0).astype(np.float32)
    scaled: Floats = np.multiply(samples, 2.0 ** (1 - 8 * samples.itemsize), dtype=np.float32)
    return scaled - np.float32(1) if samples.dtype.kind == "u" else scaled


@kernel
def _mix_down(samples: Floats, mix: Floats, reference: int, position: int, mono: Floats) -> int:
    """The mean of the live channels, with inverted ones turned over: a plain mean would cancel those.

    A channel is inverted if it opposes the `reference`, a loud one. Returns the reference to go on with.
    """
    weights, energy, agreement, offset = mix[0], mix[1], mix[2], mix[3]
    for at in range(len(samples)):
        pace = max(_OFFSET_STEP, 1 / (position + at + 1))
        counts = 1.0 if position + at else _FIRST_SAMPLE_WEIGHT
        guide = samples[at, reference] - offset[reference]
        for channel in range(len(weights)):
            sound = samples[at, channel] - offset[channel]
            offset[channel] += pace * sound
            energy[channel] += counts * sound * sound
            agreement[channel] += counts * sound * guide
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
        total = 0.0
        for channel in range(len(weights)):
            total += weights[channel] * samples[at, channel]
        mono[at] = total
    return reference
