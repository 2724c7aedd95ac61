"""EmoDB's speakers as streams, each with a starter that was trained without them."""

from dataclasses import dataclass

import numpy as np
from msgspec import structs

from benchmarks.common import EMODB, RATE, hiss, read
from monitor import Monitor
from monitor.model.model import Model
from training.fitting.calibration import HeldOutClips, calibrate, measure_band
from training.recipe import load_recipe
from training.train import corpus_for, train

NEUTRAL, BORED, SAD = 5, 7, 8


@dataclass
class Speaker:
    name: str
    model: Model
    paths: list
    labels: np.ndarray

    def clips(self, *labels):
        return [read(path) for path, label in zip(self.paths, self.labels, strict=True) if label in labels]


def unseen_speakers(workers):
    """Codebooks, weights, calibration and band all come from the other nine."""
    recipe = load_recipe("starter")
    corpus = corpus_for(recipe, EMODB, workers)
    trained = train(recipe, corpus, workers)
    held = trained.held_out
    slope, intercept = calibrate(held, recipe.voice)
    speakers = []
    for split, model in trained.folds:
        name = corpus.speakers[split.test[0]]
        others = HeldOutClips(*(column[held.speakers != name] for column in vars(held).values()))
        own_slope, own_intercept = calibrate(others, recipe.voice)
        band = measure_band(others, own_slope * others.raw + own_intercept, recipe.voice)
        (system,), ratio = model.systems, own_slope / slope
        system = type(system)(
            system.features, ratio * system.weights, ratio * (system.bias - intercept) + own_intercept
        )
        model = Model(structs.replace(model.card, band=band), (system,))
        speakers.append(Speaker(name, model, [corpus.clips[row].path for row in split.test], corpus.labels[split.test]))
    return speakers


def talk(clips, seconds, rng):
    """Clips shuffled and repeated, with short pauses, to about this length."""
    pieces = []
    while sum(map(len, pieces)) < seconds * RATE:
        for at in rng.permutation(len(clips)):
            pieces += [clips[at], hiss(rng.uniform(0.2, 0.6), 3e-4, at)]
    return np.concatenate(pieces)


def listen(model, samples):
    with Monitor(model) as monitor:
        return monitor.push(samples) + monitor.flush()


def mean_value(readings):
    values = [reading.value for reading in readings if reading.value is not None]
    return np.mean(values) if values else np.nan
