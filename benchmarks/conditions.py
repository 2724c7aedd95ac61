"""Microphones, rooms, lines and processing to test under.

None is what training simulates: the rooms are measured, the noises real, and the processors FFmpeg's and SoX's.
"""

import subprocess
from functools import cache

import numpy as np

from benchmarks.common import DATA, RATE, read
from training.features import rooms

NOISES = sorted((DATA / "nonspeech" / "ambient").glob("*.ogg"))
TEST_ROOMS = ("meeting", "lecture")
LONGEST_REVERBERATION_SECONDS = 0.8
_RAW = ("-f", "f32le", "-ar", str(RATE), "-ac", "1")
_SOX_RAW = ("-t", "f32", "-r", str(RATE), "-c", "1", "-")


def piped(data, *command):
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def ffmpeg(samples, filters):
    command = "ffmpeg", "-v", "error", *_RAW, "-i", "-", "-af", filters, *_RAW, "-"
    return np.frombuffer(piped(samples.astype(np.float32).tobytes(), *command), np.float32).copy()


def through_codec(samples, *effects, codec):
    coded = piped(samples.tobytes(), "sox", "-R", *_SOX_RAW, *codec, "-", *effects)
    return np.frombuffer(piped(coded, "sox", "-R", *codec, "-", *_SOX_RAW), np.float32).copy()


def reverberation_seconds(response):
    """The time to fall by 60 dB, from the fall between 5 and 25 dB."""
    decay = 10 * np.log10(np.cumsum(response[::-1].astype(float) ** 2)[::-1] / np.sum(response**2.0) + 1e-12)
    return 3 * (np.argmax(decay < -25) - np.argmax(decay < -5)) / RATE


@cache
def responses(share):
    paths = sorted((DATA / "rooms").glob("*.flac"))
    found = [read(path) for path in paths if any(room in path.name for room in TEST_ROOMS) == (share == "test")]
    return [one for one in found if reverberation_seconds(one) <= LONGEST_REVERBERATION_SECONDS]


def pcm(samples):
    return (np.round(samples * 32767).clip(-32768, 32767) / 32768).astype(np.float32)


def gain(decibels):
    return lambda x, *_: pcm(x * 10 ** (decibels / 20))


def noise(snr_db):
    return lambda x, rng, number, share: rooms.mix(x, read(NOISES[number % len(NOISES)]), snr_db)


def measured_room(x, rng, number, share):
    return rooms.convolve(x, responses(share)[rng.integers(len(responses(share)))])


def compressor(ratio, threshold_db):
    return lambda x, *_: ffmpeg(x, f"acompressor=ratio={ratio}:threshold={threshold_db}dB:attack=5:release=80")


def gate(x, threshold):
    return ffmpeg(x, f"agate=threshold={threshold}:ratio=20:range=0.0001:attack=3:release=60:knee=1")


def gated_noise(x, *rest):
    noisy = noise(5)(x, *rest)
    return gate(noisy, 1.5 * (noisy - x).std())


def denoiser(x, *rest):
    noisy = noise(20)(x, *rest)
    return ffmpeg(noisy, f"afftdn=nr=20:nf={np.clip(20 * np.log10((noisy - x).std()), -80, -20):.0f}")


# Each takes speech with peaks at -6 dB, a generator, the stream's number, and the share that it is from.
CHANNELS = {
    "8 kHz sampling": lambda x, *_: rooms.band_limit(x, 8000),
    "A G.711 line, 300 to 3400 Hz": lambda x, *_: through_codec(
        x, "sinc", "300-3400", codec=("-t", "ul", "-r", "8000", "-c", "1")
    ),
    "A Bluetooth headset in call mode (8 kHz, CVSD)": lambda x, *_: rooms.band_limit(
        through_codec(rooms.band_limit(x, 8000), "highpass", "150", codec=("-t", "cvu", "-r", "64000", "-c", "1")), 8000
    ),
    "Measured rooms, up to 0.8 s of reverberation": measured_room,
    "A 4:1 compressor from -30 dB": compressor(4, -30),
    "A noise gate at -34 dB": lambda x, *_: gate(x, 0.02),
    "A spectral denoiser, after noise at 20 dB SNR": denoiser,
    "Telephone band (8 kHz, high-pass at 300 Hz)": lambda x, *_: rooms.high_pass(rooms.band_limit(x, 8000), 300, 4),
    "High-pass at 250 Hz, 2nd order": lambda x, *_: rooms.high_pass(x, 250, 2),
    "High-pass at 250 Hz, 4th order": lambda x, *_: rooms.high_pass(x, 250, 4),
    "Reverberation 0.4 s, as strong as the direct sound": lambda x, rng, *_: rooms.reverberate(x, 0.4, 0, rng),
    "Reverberation 0.4 s, 20 dB stronger": lambda x, rng, *_: rooms.reverberate(x, 0.4, -20, rng),
    "Real noise, 15 dB SNR": noise(15),
    "Real noise, 10 dB SNR": noise(10),
}
EXTREMES = {
    "Real noise, 5 dB SNR": noise(5),
    "Real noise, 0 dB SNR": noise(0),
    "Real noise, 5 dB SNR, then a hard gate": gated_noise,
    "A 10:1 compressor from -50 dB": compressor(10, -50),
    "Clipped by 6 dB": gain(12),
    "Clipped by 12 dB": gain(18),
    "Clipped by 18 dB": gain(24),
}
GAINS = {
    "Gain: -30 dB, 16 bits": gain(-30),
    "Gain: falls by 20 dB in mid-stream": lambda x, *_: pcm(np.where(np.arange(len(x)) < 6 * RATE, x, x / 10)),
}
