"""Trains the speech gate, and the network beside it that tells speech which is too distorted to read."""

from contextlib import closing
from functools import partial

import numpy as np

from monitor.audio.recording import Recording, read_clip
from monitor.frontend.activity import IN_SOUND
from monitor.frontend.chain import Describer
from monitor.frontend.gate import MAX_STEP_EVIDENCE, judged_stops, log_odds, statistics
from monitor.frontend.settings import FrontEndSettings
from monitor.units import SAMPLE_RATE, Arrays, Floats
from training.bundled.material import Sound
from training.bundled.network import fit_network
from training.features import copies, processing, rooms
from training.work.cache import Entry, file_key, key
from training.work.workers import Workers

_SPEECH_COPIES, _NOISE_COPIES = 2, 6
_SYNTHETIC_SOUNDS = 300
_LONGEST_SECONDS = {"emodb": 10, "crema": 10, "librispeech": 8, "chapters": 10, "nonspeech": 20}
_THOROUGH_CREMA_STEP, _BRIEF_CREMA_STEP = 7, 2
_LEAST_SNR_DB = 0  # the gate passes noisy speech, so that the quality check can name the trouble
_REFUSED_SHARE = 0.04  # of devel's compressed, gated and denoised copies, all of which are fit to read
_LEAST_STEPS = 20  # of a copy that sets that limit; admission judges as much at a time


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
    samples = rooms.retime(samples, rng.uniform(0.88, 1.15) if rng.random() < 0.7 else rng.uniform(1.15, 1.35))
    return rooms.random_room(samples, rng, least_snr_db=_LEAST_SNR_DB if rng.random() < 0.4 else 10)


def _varied_noise(samples: Floats, rng: np.random.Generator) -> Floats:
    """Another sound of the kind: faster or slower, perhaps backwards or in bursts."""
    samples = rooms.retime(np.roll(samples, rng.integers(len(samples))), 2 ** rng.uniform(-1.3, 0.6))
    samples = samples[:: rng.choice([1, 1, -1])][: 8 * SAMPLE_RATE]
    if rng.random() < 0.5:
        knots = np.cumsum(rng.uniform(0.05, 0.3, 200)) * SAMPLE_RATE
        samples = samples * np.interp(np.arange(len(samples)), knots, rng.random(len(knots)) ** 3)
    return samples.astype(np.float32)


def _noise_copy(samples: Floats, rng: np.random.Generator) -> Floats:
    return rooms.random_room(_varied_noise(samples, rng), rng, least_snr_db=15)


def _describe(sound: Sound, entry: Entry) -> Arrays:
    """Rows of statistics: `any` for the gate alone, and for speech also `fit`, `processed` and `mangled` ones."""

    def compute() -> Arrays:
        rng = np.random.default_rng(int(key(sound.path.name), 16))
        whole = read_clip(Recording(sound.path))
        length = _LONGEST_SECONDS[sound.corpus] * SAMPLE_RATE

        def steps(*versions: Floats) -> Floats:
            return np.concatenate([_steps(version, rng, raw=rng.random() < 0.25) for version in versions])

        def changed(change: copies.Change) -> Floats:
            return copies.training_copy(whole[:length], change, rng, rng)

        if not sound.is_speech:
            noises = [_noise_copy(whole, rng) for _ in range(_NOISE_COPIES * (1 + len(whole) // length))]
            return {"any": np.concatenate([*(_steps(whole, rng, raw=raw) for raw in (False, True)), steps(*noises)])}
        processes = copies.compressed, copies.gated, copies.denoised
        return {
            "any": steps(*(_speech_copy(whole[-length:], rng) for _ in range(_SPEECH_COPIES))),
            "fit": steps(whole[:length], changed(copies.CHANGES[rng.integers(len(copies.CHANGES))])),
            "processed": steps(changed(processes[rng.integers(len(processes))])),
            "mangled": steps(changed(copies.mangled)),
        }

    return entry.get(compute)


def _synthesise(seed: int, entry: Entry) -> Arrays:
    def compute() -> Arrays:
        rng = np.random.default_rng(seed)
        make = rooms.random_music if seed % 3 else rooms.random_noise
        samples = make(6 * SAMPLE_RATE, rng)
        copy = _noise_copy(samples, rng) if seed % 2 else rooms.random_room(samples, rng, least_snr_db=15)
        return {"any": _steps(copy, rng, raw=rng.random() < 0.25)}

    return entry.get(compute)


def _describe_briefly(sound: Sound, entry: Entry) -> Arrays:
    """Once more, as it is, on a telephone or higher. This is cheap enough for many more voices."""

    def compute() -> Arrays:
        rng = np.random.default_rng(int(key(sound.path.name, "briefly"), 16))
        samples = read_clip(Recording(sound.path))[-_LONGEST_SECONDS[sound.corpus] * SAMPLE_RATE :]
        if sound.corpus != "crema" or (draw := rng.random()) < 0.25:
            samples = processing.telephone(samples, rng)
        elif draw < 0.5:
            samples = rooms.retime(samples, rng.uniform(1.05, 1.25))
        return {"any": _steps(samples, rng, raw=rng.random() < 0.15)}

    return entry.get(compute)


def _describe_processed_noise(sound: Sound, entry: Entry) -> Arrays:
    """Noise goes through all that speech does, so that processing is no sign of speech."""

    def compute() -> Arrays:
        rng = np.random.default_rng(int(key(sound.path.name, "processed"), 16))
        whole, rows = read_clip(Recording(sound.path)), []
        for _ in range(_NOISE_COPIES * (1 + len(whole) // (_LONGEST_SECONDS[sound.corpus] * SAMPLE_RATE))):
            change = (*copies.CHANGES, copies.mangled)[rng.integers(len(copies.CHANGES) + 1)]
            samples = _varied_noise(whole, rng)[: int(rng.uniform(2, 6) * SAMPLE_RATE)]
            rows.append(_steps(copies.training_copy(samples, change, rng, rng), rng, raw=rng.random() < 0.15))
        return {"any": np.concatenate(rows)}

    return entry.get(compute)


def train_speech(sounds: list[Sound], workers: Workers) -> Arrays:
    """The network that tells speech from other sound."""
    cache, thorough = workers.cache, _one_crema_clip_in(_THOROUGH_CREMA_STEP, sounds)
    brief = [s for s in _one_crema_clip_in(_BRIEF_CREMA_STEP, sounds) if (s.corpus, s.share) != ("crema", "devel")]
    tasks = [partial(_describe_briefly, sound, cache.entry("gate", file_key(sound.path), "briefly")) for sound in brief]
    noises = [sound for sound in thorough if not sound.is_speech]
    tasks += [partial(_describe_processed_noise, s, cache.entry("gate", file_key(s.path), "processed")) for s in noises]
    tasks += [partial(_synthesise, seed, cache.entry("gate", seed)) for seed in range(_SYNTHETIC_SOUNDS)]
    rows = [np.concatenate(list(own.values())) for own in _described(thorough, workers) + workers.run("More", tasks)]
    is_speech = [sound.is_speech for sound in thorough + brief + noises] + [False] * _SYNTHETIC_SOUNDS
    return fit_network(np.concatenate(rows), np.repeat(is_speech, [len(own) for own in rows]))


def _one_crema_clip_in(step: int, sounds: list[Sound]) -> list[Sound]:
    """With all other sounds, but for the test share."""
    return [s for s in sounds if s.share != "test" and (s.corpus != "crema" or s.number % step == 0)]


def train_distortion(sounds: list[Sound], workers: Workers) -> Arrays:
    """The network that tells mangled speech. Speakers of the train share fit it, and those of devel set its zero."""
    speech = [sound for sound in _one_crema_clip_in(_THOROUGH_CREMA_STEP, sounds) if sound.is_speech]
    found = _described(speech, workers)
    train, devel = (
        [own for s, own in zip(speech, found, strict=True) if s.share == share] for share in ("train", "devel")
    )
    fit = np.concatenate([own[name] for own in train for name in ("fit", "processed")])
    mangled = np.concatenate([own["mangled"] for own in train])
    weights = fit_network(np.concatenate([fit, mangled]), np.repeat([False, True], [len(fit), len(mangled)]))
    odds = [log_odds(own["processed"], weights) for own in devel if len(own["processed"]) >= _LEAST_STEPS]
    for shift in np.arange(-5, 10, 0.1):
        refused = [(own - shift).clip(-MAX_STEP_EVIDENCE, MAX_STEP_EVIDENCE).mean() > 0 for own in odds]
        if np.mean(refused) <= _REFUSED_SHARE:
            break
    return weights | {"output_bias": np.asarray(weights["output_bias"] - shift)}


def train_gate(sounds: list[Sound], workers: Workers) -> Arrays:
    networks = {"speech": train_speech(sounds, workers), "distortion": train_distortion(sounds, workers)}
    return {f"{network}/{name}": array for network, own in networks.items() for name, array in own.items()}


def _described(sounds: list[Sound], workers: Workers) -> list[Arrays]:
    tasks = [partial(_describe, sound, workers.cache.entry("gate", file_key(sound.path))) for sound in sounds]
    return workers.run("Gate material", tasks)
