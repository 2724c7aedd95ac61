"""Trains the space in which voices are compared, and a crowd of strangers in it."""

from collections import defaultdict
from functools import partial

import numpy as np
from sklearn.mixture import GaussianMixture

from monitor.audio.recording import Recording, read_clip
from monitor.frontend.chain import describe_clip
from monitor.frontend.gate import bundled_weights
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.personal.voiceprint import MAX_FRAMES, voiced_cepstra
from monitor.units import SAMPLE_RATE, Arrays, Floats
from training.bundled.material import Sound
from training.features import rooms
from training.work.cache import Entry, file_key, key
from training.work.workers import Workers

_ROOM_WEIGHT, _MOOD_WEIGHT = 10, 15  # how strongly each is played down, against the spread of all frames
_CALM_EMOTIONS = "NLTE"  # EmoDB's neutral, bored, sad and disgusted
_SECONDS = 10
_MIN_FRAMES = 20
_COMPONENTS = 48


def _cepstra(sound: Sound, entry: Entry) -> list[Floats]:
    """Of the clip, of a noisy copy and of a copy in another room."""

    def compute() -> Arrays:
        rng = np.random.default_rng(int(key(sound.path.name), 16))
        clip = read_clip(Recording(sound.path))[: _SECONDS * SAMPLE_RATE]
        noisy = rooms.mix(clip, rooms.random_noise(len(clip), rng), rng.uniform(12, 30))
        versions = clip, noisy, rooms.random_room(clip, rng, least_snr_db=12)
        return {str(at): voiced_cepstra(describe_clip(one, SPEECH_FRONT_END).values) for at, one in enumerate(versions)}

    return list(entry.get(compute).values())


def train_voices(sounds: list[Sound], workers: Workers) -> Arrays:
    speech = [sound for sound in sounds if sound.corpus != "nonspeech"]
    tasks = [
        partial(_cepstra, sound, workers.cache.entry("voices", file_key(sound.path), bundled_weights()))
        for sound in speech
    ]
    frames, room_shifts, moods = [], [], defaultdict(list)
    for sound, (clean, *copies) in zip(speech, workers.run("Voices", tasks), strict=True):
        if len(clean) < _MIN_FRAMES:
            continue
        frames.append(clean[::5])
        room_shifts += [copy.mean(axis=0) - clean.mean(axis=0) for copy in copies if len(copy) >= _MIN_FRAMES]
        if sound.corpus == "emodb" and sound.path.name[5] in _CALM_EMOTIONS:
            moods[sound.kind].append(clean.mean(axis=0))
    crowd, shifts = np.concatenate(frames), np.array(room_shifts)
    spread = np.cov(crowd.T) + _ROOM_WEIGHT * shifts.T @ shifts / len(shifts)
    spread += _MOOD_WEIGHT * np.mean([np.cov(np.transpose(means)) for means in moods.values()], axis=0)
    projection = np.linalg.inv(np.linalg.cholesky(spread)).T
    # The strangers are drawn from a model of the crowd, so no frame of anyone's recording ships.
    mixture = GaussianMixture(_COMPONENTS, random_state=0, tol=0.01).fit(crowd @ projection)
    strangers = np.random.default_rng(0).permutation(mixture.sample(MAX_FRAMES)[0])
    return {"projection": projection.astype(np.float32), "strangers": strangers.astype(np.float32)}
