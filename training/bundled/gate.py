"""Trains the speech gate."""

from contextlib import closing
from functools import partial

import numpy as np

from monitor.audio.recording import Recording, read_clip
from monitor.frontend.activity import IN_SOUND
from monitor.frontend.chain import Describer
from monitor.frontend.gate import STATISTIC_COUNT, judged_stops, statistics
from monitor.frontend.settings import FrontEndSettings
from monitor.units import SAMPLE_RATE, Arrays, Floats
from training.bundled.material import Sound
from training.bundled.network import fit_network
from training.features import rooms
from training.work.cache import Entry, file_key, key
from training.work.workers import Workers

_SPEECH_COPIES, _NOISE_COPIES = 3, 6
_SYNTHETIC_SOUNDS = 300
_LONGEST_SECONDS = {"emodb": 10, "librispeech": 6, "nonspeech": 20}
_LEAST_SNR_DB = 0  # the gate passes noisy speech, so that the quality check can name the trouble


def _steps(samples: Floats, rng: np.random.Generator, *, raw: bool) -> Floats:
    """The statistics of each step in a sound, at a random gain."""
    samples = samples * (10 ** rng.uniform(-1.5, 0) / (np.abs(samples).max() + 1e-9))
    feature_set = "IS13_ComParE" if raw and rng.random() < 0.5 else "ComParE_2016"
    with closing(Describer(FrontEndSettings(feature_set, level=not raw))) as describer:  # type: ignore[arg-type]
        frames = describer.push(samples.astype(np.float32), last=True)
    stops = judged_stops(frames.measures)
    return statistics(frames.values, stops[frames.measures["zone"][stops - 1] == IN_SOUND])


def _speech_copy(samples: Floats, rng: np.random.Generator) -> Floats:
    """Speech in a random room, often after the tail of earlier speech and a pause."""
    pause = np.zeros(int(rng.uniform(0.2, 1.3) * SAMPLE_RATE), np.float32)
    if rng.random() < 0.5:
        samples = np.concatenate([samples[-SAMPLE_RATE // 2 :], pause, samples])
    samples = rooms.retime(samples, rng.uniform(0.88, 1.15))
    return rooms.random_room(samples, rng, least_snr_db=_LEAST_SNR_DB if rng.random() < 0.4 else 10)


def _noise_copy(samples: Floats, rng: np.random.Generator) -> Floats:
    """Another sound of the kind: faster or slower, perhaps backwards or in bursts, in a random room."""
    samples = rooms.retime(np.roll(samples, rng.integers(len(samples))), 2 ** rng.uniform(-1.3, 0.6))
    samples = samples[:: rng.choice([1, 1, -1])][: 8 * SAMPLE_RATE]
    if rng.random() < 0.5:
        knots = np.cumsum(rng.uniform(0.05, 0.3, 200)) * SAMPLE_RATE
        samples = samples * np.interp(np.arange(len(samples)), knots, rng.random(len(knots)) ** 3)
    return rooms.random_room(samples.astype(np.float32), rng, least_snr_db=15)


def _describe(sound: Sound, entry: Entry) -> Floats:
    def compute() -> Arrays:
        rng = np.random.default_rng(int(key(sound.path.name), 16))
        whole = read_clip(Recording(sound.path))
        length = _LONGEST_SECONDS[sound.corpus] * SAMPLE_RATE
        noise = sound.corpus == "nonspeech"
        rows = [_steps(whole if noise else whole[:length], rng, raw=raw) for raw in (False, True)]
        for _ in range(_NOISE_COPIES * (1 + len(whole) // length) if noise else _SPEECH_COPIES):
            copy = _noise_copy(whole, rng) if noise else _speech_copy(whole[-length:], rng)
            rows.append(_steps(copy, rng, raw=rng.random() < 0.25))
        return {"rows": np.concatenate(rows)}

    return entry.get(compute)["rows"]


def _synthesise(seed: int, entry: Entry) -> Floats:
    def compute() -> Arrays:
        rng = np.random.default_rng(seed)
        make = rooms.random_music if seed % 3 else rooms.random_noise
        samples = make(6 * SAMPLE_RATE, rng)
        copy = _noise_copy(samples, rng) if seed % 2 else rooms.random_room(samples, rng, least_snr_db=15)
        return {"rows": _steps(copy, rng, raw=rng.random() < 0.25)}

    return entry.get(compute)["rows"]


def train_gate(sounds: list[Sound], workers: Workers) -> Arrays:
    cache = workers.cache
    tasks = [partial(_describe, sound, cache.entry("gate", file_key(sound.path))) for sound in sounds]
    tasks += [partial(_synthesise, seed, cache.entry("gate", seed)) for seed in range(_SYNTHETIC_SOUNDS)]
    rows = workers.run("Gate material", tasks)
    is_speech = [sound.corpus != "nonspeech" for sound in sounds] + [False] * _SYNTHETIC_SOUNDS
    labels = np.repeat(is_speech, [len(found) for found in rows])
    return fit_network(np.concatenate(rows).reshape(-1, STATISTIC_COUNT), labels)
