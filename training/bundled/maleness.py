"""Learns what sets men's voices apart from women's, so that a corpus without ids earns no gauge by that alone."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from monitor.units import Arrays
from training.bundled.material import Sound
from training.corpus.clip import Clip
from training.features.voices import describe_voices
from training.work.cache import file_key
from training.work.workers import Workers

_PARTS = ("direction", "speech")  # the room says nothing of a stranger
_COST = 0.01  # low, since there are few speakers for so many weights
_ONE_CLIP_IN = 2


def train_maleness(sounds: list[Sound], workers: Workers) -> Arrays:
    """A weight for each column of some of the parts that `describe_voices` gives."""
    known = [sound for sound in sounds if sound.sex and sound.share == "train"][::_ONE_CLIP_IN]
    parts = describe_voices([Clip(sound.path, file_key(sound.path)) for sound in known], workers)
    values = np.hstack([parts[name] for name in _PARTS])
    mean, deviation = values.mean(axis=0), values.std(axis=0)
    fitted = LogisticRegression(C=_COST).fit((values - mean) / deviation, [sound.sex == "m" for sound in known])
    weights = (fitted.coef_[0] / deviation).astype(np.float32)
    return dict(zip(_PARTS, np.split(weights, [parts[_PARTS[0]].shape[1]]), strict=True))
