"""Cuts samples into frames, takes offset and rumble out of them, and measures their energy."""

from dataclasses import dataclass

import numpy as np

from monitor.jit import kernel
from monitor.units import FRAME_SAMPLES, SAMPLE_RATE, Floats, Records

HIGH_PASS_HZ = 60  # removes offset and rumble; the fundamental above it is one of the best cues
_VOICE_BAND_HZ = (350, 2500)  # energy is measured here, clear of rumble, birds and a microphone's bass
_BRIEF_FRAMES, _SYLLABLE_FRAMES = 4, 10
_OFFSET_STEP = 0.02  # share of the way to a frame's mean
_LARGE_OFFSET = 10  # times the swing

ENERGIES = np.dtype(
    [
        ("brief", np.float64),  # mean square in the voice band, over the last 40 ms
        ("syllable", np.float64),  # and over the last 100 ms
        ("treble", np.float64),  # mean square above 5 kHz
        ("offset", np.float64),  # the running mean of the samples
        ("swing", np.float64),  # their greatest distance from it
        ("zero_frames", np.int64),  # how long there have been only exact zeros
    ]
)


def _treble_taps(length: int = 32, cutoff_hz: float = 5000) -> Floats:
    """A windowed-sinc high-pass that lets nothing of the telephone band through."""
    offsets, width = np.arange(length) - length // 2, 2 * cutoff_hz / SAMPLE_RATE
    taps: Floats = ((offsets == 0) - width * np.sinc(width * offsets)) * np.blackman(length + 1)[:-1]
    return taps.astype(np.float32)


_POLE, _LOW_POLE, _HIGH_POLE = np.exp(-2 * np.pi * np.array([HIGH_PASS_HZ, *_VOICE_BAND_HZ]) / SAMPLE_RATE).tolist()
_TAPS = _treble_taps()


@dataclass(frozen=True, eq=False)
class Metered:
    """(n, 160) samples as they came and high-passed, and (n,) of `ENERGIES`."""

    raw: Floats
    filtered: Floats
    energies: Records


class Meter:
    """Step: 10 ms. It holds back only the samples of an unfinished frame."""

    def __init__(self) -> None:
        self._rest: Floats = np.empty(0, np.float32)
        self._frames = 0
        self._filters = np.zeros(7)
        self._recent_energies = np.zeros(_SYLLABLE_FRAMES)
        self._offset, self._zero_frames = 0.0, 0

    def push(self, samples: Floats) -> Metered:
        samples = np.concatenate([self._rest, samples])
        count = len(samples) // FRAME_SAMPLES
        self._rest = samples[count * FRAME_SAMPLES :].copy()
        raw = samples[: count * FRAME_SAMPLES].reshape(count, FRAME_SAMPLES)
        filtered, energies = np.empty_like(raw), np.empty(count, ENERGIES)
        self._offset, self._zero_frames = _measure_swing(raw, self._frames, self._offset, self._zero_frames, energies)
        _measure_energy(raw, self._frames, self._filters, self._recent_energies, filtered, energies)
        self._frames += count
        return Metered(raw, filtered, energies)


@kernel
def _measure_swing(raw: Floats, first: int, offset: float, zero_frames: int, energies: Records) -> tuple[float, int]:
    for frame in range(len(raw)):
        samples, found = raw[frame], energies[frame]
        total, lowest, highest = 0.0, samples[0], samples[0]
        for value in samples:
            total, lowest, highest = total + value, min(lowest, value), max(highest, value)
        offset += max(_OFFSET_STEP, 1 / (first + frame + 1)) * (total / FRAME_SAMPLES - offset)
        zero_frames = zero_frames + 1 if lowest == highest == 0 else 0
        treble = 0.0
        for start in range(0, FRAME_SAMPLES, len(_TAPS)):
            passed = 0.0
            for tap in range(len(_TAPS)):
                passed += _TAPS[tap] * (samples[start + tap] - offset)
            treble += passed * passed
        found["offset"], found["swing"] = offset, max(highest - offset, offset - lowest)
        found["treble"], found["zero_frames"] = treble * len(_TAPS) / FRAME_SAMPLES, zero_frames
    return offset, zero_frames


@kernel
def _measure_energy(raw: Floats, first: int, filters: Floats, recent: Floats, filtered: Floats, found: Records) -> None:
    previous, once, clean, thin, thinner, soft, band = filters
    if first == 0 and len(raw) and abs(found[0]["offset"]) > _LARGE_OFFSET * found[0]["swing"]:
        previous = found[0]["offset"]  # or the step up to a large offset would sound like a click
    for frame in range(len(raw)):
        energy, now = 0.0, first + frame
        for at in range(FRAME_SAMPLES):
            value: float = np.float64(raw[frame, at])
            # First-order sections, in pairs. The tiny terms keep silence from decaying into slow subnormals.
            change, previous = value - previous + 1e-30, value
            before, once = once, _POLE * once + change
            clean = _POLE * clean + (once - before + 1e-30)
            before, thin = thin, _LOW_POLE * thin + change
            thinner = _LOW_POLE * thinner + (thin - before + 1e-30)
            soft = _HIGH_POLE * soft + (1 - _HIGH_POLE) * thinner
            band = _HIGH_POLE * band + (1 - _HIGH_POLE) * soft
            filtered[frame, at] = clean
            energy += band * band
        recent[now % len(recent)] = energy / FRAME_SAMPLES
        found[frame]["brief"] = _mean_of_latest(recent, now, _BRIEF_FRAMES)
        found[frame]["syllable"] = _mean_of_latest(recent, now, _SYLLABLE_FRAMES)
    for at, kept in enumerate((previous, once, clean, thin, thinner, soft, band)):
        filters[at] = kept


@kernel
def _mean_of_latest(ring: Floats, now: int, span: int) -> float:
    total = 0.0
    for frame in range(max(0, now + 1 - span), now + 1):
        total += ring[frame % len(ring)]
    return total / min(span, now + 1)
