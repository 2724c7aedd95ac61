"""Simulated microphones, rooms and noise, for training copies and for tests of robustness."""

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft, signal

from monitor.units import SAMPLE_RATE, Floats

_BANDS_HZ = np.geomspace(60, SAMPLE_RATE / 2, 9)


def shape(samples: Floats, gains_db: Floats) -> Floats:
    """Filter by a smooth curve through one gain for each of nine bands."""
    size = fft.next_fast_len(len(samples), real=True)
    curve = np.interp(np.log(fft.rfftfreq(size, 1 / SAMPLE_RATE) + 1), np.log(_BANDS_HZ), gains_db)
    spectrum = fft.rfft(samples.astype(np.float32), size) * (10 ** (curve / 20)).astype(np.float32)
    return np.asarray(fft.irfft(spectrum, size)[: len(samples)])


def high_pass(samples: Floats, cutoff_hz: float, order: int = 2) -> Floats:
    sections = signal.butter(order, cutoff_hz, "highpass", fs=SAMPLE_RATE, output="sos")
    return np.asarray(signal.sosfilt(sections, samples), np.float32)


def band_limit(samples: Floats, rate: int) -> Floats:
    """What is left after a trip through a lower sample rate."""
    return np.asarray(soxr.resample(soxr.resample(samples, SAMPLE_RATE, rate), rate, SAMPLE_RATE))


def retime(samples: Floats, speed: float) -> Floats:
    """Play faster or slower, as a tape would."""
    return np.asarray(soxr.resample(samples, SAMPLE_RATE * speed, SAMPLE_RATE))


def reverberate(samples: Floats, seconds: float, direct_db: float, rng: Generator) -> Floats:
    """A diffuse tail that falls by 60 dB in `seconds`, and lies `direct_db` under the direct sound."""
    time = np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    response = rng.standard_normal(len(time)) * 10 ** (-3 * time / seconds)
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0] = 1
    return convolve(samples, response)


def convolve(samples: Floats, response: Floats) -> Floats:
    wet = signal.fftconvolve(samples, (response / np.linalg.norm(response)).astype(np.float32))
    return np.asarray(wet[: len(samples)], np.float32)


def colour(samples: Floats, rng: Generator) -> Floats:
    """Another microphone's tilt, peaks and dips."""
    tilt = rng.uniform(-1.5, 1.5) * np.arange(len(_BANDS_HZ))
    return shape(samples, tilt + rng.normal(0, 3, len(_BANDS_HZ)))


def random_response(rng: Generator) -> Floats:
    """A room's: the direct sound, a few early echoes, a tail whose treble dies first, and some colour."""
    seconds = rng.uniform(0.15, 1.0)
    time = np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    noise = rng.standard_normal(len(time)).astype(np.float32)
    treble = high_pass(noise, rng.uniform(1000, 3000), 1)
    tail = (noise - treble) * 10 ** (-3 * time / seconds) + treble * 10 ** (-3 * time / seconds / rng.uniform(0.5, 1))
    tail *= np.minimum(1, time / rng.uniform(0.003, 0.02))
    response = tail * 10 ** (rng.uniform(-10, 12) / 20) / np.linalg.norm(tail)
    delays = rng.integers(4, 400, rng.integers(2, 9))
    response[delays] += rng.uniform(-0.4, 0.7, len(delays))
    response[0] = 1
    gains_db = rng.normal(0, 2.5, len(_BANDS_HZ)) - rng.uniform(0, 1) ** 2 * np.array([20, 12, 5, 0, 0, 0, 0, 0, 0])
    return shape(np.pad(response, (200, 200)), gains_db)


def mix(samples: Floats, noise: Floats, snr_db: float) -> Floats:
    """Add noise, looped to length, at a ratio of whole-clip powers."""
    noise = np.resize(noise, len(samples))
    gain = np.sqrt(np.mean(samples**2) / (np.mean(noise**2) + 1e-20)) * 10 ** (-snr_db / 20)
    return np.asarray(samples + gain * noise, np.float32)


def random_noise(length: int, rng: Generator) -> Floats:
    """Coloured noise that may swell, pulse, crackle, hum or chirp."""
    time = np.arange(length) / SAMPLE_RATE
    noise = rng.standard_normal(length)
    kind = rng.integers(7)
    if kind == 0:
        noise *= 1 + 30 * np.convolve(rng.random(length) < rng.uniform(1e-4, 2e-3), np.ones(40), "same")
    elif kind == 1:
        noise *= 1 + rng.uniform(0.3, 1) * np.sin(2 * np.pi * rng.uniform(2, 25) * time)
    elif kind == 2:
        pitch = rng.uniform(40, 250) * (1 + 0.05 * np.sin(2 * np.pi * rng.uniform(0.1, 1) * time))
        noise = noise * rng.uniform(0.05, 0.5) + (np.cumsum(pitch) / SAMPLE_RATE % 1 - 0.5) * 3
    elif kind == 3:
        warble = np.sin(2 * np.pi * rng.uniform(3, 15) * time)
        pitch = rng.uniform(1500, 5000) * (1 + rng.uniform(0, 0.3) * warble)
        calls = np.sin(2 * np.pi * rng.uniform(0.5, 6) * time + rng.uniform(0, 7)).clip(0) ** 2
        noise = noise * rng.uniform(0.02, 0.3) + 3 * calls * np.sin(2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE)
    knots = np.arange(0, time[-1] + 1, rng.uniform(0.2, 1))
    noise *= 10 ** (np.interp(time, knots, rng.normal(0, rng.uniform(0, 5), len(knots))) / 20)
    tilt = rng.uniform(-6, 2) * np.arange(len(_BANDS_HZ))
    return shape(noise, tilt + rng.normal(0, 5, len(_BANDS_HZ)))


def random_room(samples: Floats, rng: Generator, *, least_snr_db: float = 8) -> Floats:
    """The clip as some other microphone in some other room might have heard it."""
    lead, tail = (int(rng.uniform(0, 0.4) * SAMPLE_RATE) for _ in range(2))
    samples = np.pad(samples, (lead, tail + 1))
    if rng.random() < 0.5:
        samples = reverberate(samples, rng.uniform(0.15, 0.7), rng.uniform(-8, 12), rng)
    if rng.random() < 0.65:
        samples = mix(samples, random_noise(len(samples), rng), rng.uniform(least_snr_db, 30))
    if rng.random() < 0.7:
        samples = colour(samples, rng)
    if rng.random() < 0.35:
        samples = high_pass(samples, rng.uniform(100, 400), int(rng.integers(1, 5)))
    if rng.random() < 0.25:
        samples = band_limit(samples, int(rng.choice([8000, 8000, 11025, 14000])))
    return np.asarray(samples * (0.5 / (np.abs(samples).max() + 1e-20)), np.float32)


def random_music(length: int, rng: Generator) -> Floats:
    """A tune for a few synthetic instruments, as a sound that has pitch and rhythm and is not speech."""
    music = np.zeros(length, np.float32)
    beat = int(rng.uniform(0.1, 0.45) * SAMPLE_RATE)
    for _ in range(rng.integers(1, 4)):
        harmonics = np.arange(1, 25)
        timbre = harmonics ** -rng.uniform(0.3, 2) * rng.uniform(0.2, 1, len(harmonics))
        root, decay, vibrato = 70 * 2 ** rng.uniform(0, 3), rng.uniform(0, 10), rng.uniform(-0.015, 0.015)
        cycle = np.sin(2 * np.pi * np.outer(np.arange(1024) / 1024, harmonics))
        start = 0
        while start < length:
            time = np.arange(min(beat * int(rng.integers(1, 4)), length - start)) / SAMPLE_RATE
            pitch = root * 2 ** (rng.integers(13) / 12)
            phase = np.cumsum(pitch * (1 + vibrato * np.sin(35 * time))) / SAMPLE_RATE
            wave = cycle @ (timbre * (harmonics * pitch < SAMPLE_RATE / 2))
            envelope = np.exp(-decay * time) * np.minimum(1, 50 * np.minimum(time, time[::-1]))
            loudness = rng.uniform(0.3, 1) * (rng.random() < 0.85)
            music[start : start + len(time)] += loudness * envelope * wave[(phase * 1024).astype(int) % 1024]
            start += len(time)
    return music
