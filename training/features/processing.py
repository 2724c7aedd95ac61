"""What telephones, headsets and the software of calls do to speech, simulated."""

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft, signal

from monitor.jit import kernel
from monitor.units import SAMPLE_RATE, Floats, Mask

_LINE_RATE = 8000
_CVSD_RATE = 64_000
_MU = 255
_SPECTRUM_SAMPLES = 512


@kernel
def _follow(values: Floats, rise: float, fall: float) -> Floats:
    followed, now = np.empty_like(values), values[0]
    for at in range(len(values)):
        now += (rise if values[at] > now else fall) * (values[at] - now)
        followed[at] = now
    return followed


def _smooth(values: Floats | Mask, rise_seconds: float, fall_seconds: float) -> Floats:
    return _follow(values.astype(np.float32), 1 / (rise_seconds * SAMPLE_RATE), 1 / (fall_seconds * SAMPLE_RATE))


def _envelope_db(samples: Floats, rise_seconds: float, fall_seconds: float) -> Floats:
    """Below its own maximum."""
    power = _smooth(np.square(samples), rise_seconds, fall_seconds) + 1e-20
    return np.asarray(10 * np.log10(power / power.max()))


def compress(samples: Floats, ratio: float, depth_db: float, rng: Generator) -> Floats:
    """A compressor that starts to work `depth_db` under the loudest moment."""
    attack, release = 10 ** rng.uniform(-3.5, -2), 10 ** rng.uniform(-2.1, -0.9)
    over_db = np.maximum(_envelope_db(samples, attack, release) + depth_db, 0)
    return np.asarray(samples * 10 ** (-over_db * (1 - 1 / ratio) / 20), np.float32)


def noise_gate(samples: Floats, shut_share: float, rng: Generator) -> Floats:
    """A gate that shuts for the quietest `shut_share` of the time, wholly or by 20 dB and more."""
    envelope = _envelope_db(samples, 0.003, 10 ** rng.uniform(-2.2, -1.5))
    is_open = _smooth(envelope > np.quantile(envelope, shut_share), 0.002, 10 ** rng.uniform(-2.5, -1.3))
    floor = 0 if rng.random() < 0.6 else 10 ** rng.uniform(-2.5, -1)
    return np.asarray(samples * np.maximum(np.where(is_open > 0.01, is_open, 0), floor), np.float32)


def denoise(samples: Floats, rng: Generator) -> Floats:
    """Spectral subtraction, with the noise taken from the quietest moments."""
    step, window = _SPECTRUM_SAMPLES // 2, np.sqrt(signal.windows.hann(_SPECTRUM_SAMPLES, sym=False), dtype=np.float32)
    padded = np.pad(samples, (step, 2 * step - len(samples) % step))
    spectra = fft.rfft(np.lib.stride_tricks.sliding_window_view(padded, len(window))[::step] * window)
    power = np.abs(spectra) ** 2 + 1e-20
    noise = power[np.argsort(power.sum(axis=1))[: max(4, len(power) // 6)]].mean(axis=0)
    smooth = signal.lfilter([1 - (memory := rng.uniform(0, 0.6))], [1, -memory], power, axis=0)
    gain = np.maximum(1 - rng.uniform(1, 5) * noise / smooth, 10 ** rng.uniform(-3, -1)) ** rng.uniform(0.5, 1)
    halves = (fft.irfft(spectra * gain.astype(np.float32)) * window).reshape(-1, 2, step)
    return np.asarray((halves[1:, 0] + halves[:-1, 1]).ravel()[: len(samples)], np.float32)


def telephone(samples: Floats, rng: Generator) -> Floats:
    """A line of about 300 to 3400 Hz with G.711's companding."""
    band, order = (rng.uniform(200, 350), rng.uniform(3200, 3700)), int(rng.choice([2, 3, 4, 6, 10, 16]))
    sections = signal.butter(order, band, "bandpass", fs=_LINE_RATE, output="sos")
    line = signal.sosfilt(sections, soxr.resample(samples, SAMPLE_RATE, _LINE_RATE))
    line *= rng.uniform(0.1, 0.9) / (np.abs(line).max() + 1e-20)
    steps = np.round(np.log1p(_MU * np.abs(line)) / np.log1p(_MU) * 127) / 127
    line = np.sign(line) * np.expm1(steps * np.log1p(_MU)) / _MU
    return np.asarray(soxr.resample(line.astype(np.float32), _LINE_RATE, SAMPLE_RATE))


@kernel
def _delta_modulate(samples: Floats) -> Floats:
    """One bit a sample, with a step that grows during four equal bits and decays otherwise."""
    decoded, estimate, step, bits = np.empty_like(samples), 0.0, 10.0, 0
    for at in range(len(samples)):
        up = 32768 * samples[at] >= estimate
        bits = (2 * bits + up) & 15
        step = min(step + 10, 1280.0) if bits == 0 or bits == 15 else max(step * (1 - 1 / 1024), 10.0)
        estimate = (estimate + (step if up else -step)) * (1 - 1 / 32)
        decoded[at] = estimate / 32768
    return decoded


def headset(samples: Floats, rng: Generator) -> Floats:
    """Bluetooth in call mode: 8 kHz, little bass, and CVSD coding."""
    sections = signal.butter(2, rng.uniform(80, 300), "highpass", fs=_LINE_RATE, output="sos")
    line = signal.sosfilt(sections, soxr.resample(samples, SAMPLE_RATE, _LINE_RATE)).astype(np.float32)
    line *= rng.uniform(0.1, 0.6) / (np.abs(line).max() + 1e-20)
    line = soxr.resample(_delta_modulate(soxr.resample(line, _LINE_RATE, _CVSD_RATE)), _CVSD_RATE, _LINE_RATE)
    return np.asarray(soxr.resample(line, _LINE_RATE, SAMPLE_RATE))
