"""Trains on bags of audio words: a variant for each size and method of the codebooks."""

import numpy as np

from monitor.features.bags.features import BagFeatures, BagSettings
from monitor.model.model import System
from training.features import bags
from training.fitting.experiment import Experiment, Fit, Variant
from training.fitting.splits import Split
from training.settings import Ensemble, Method
from training.work.workers import Workers


def fit(experiment: Experiment, split: Split, workers: Workers) -> list[Fit]:
    codebook, ensemble = experiment.recipe.codebook, experiment.recipe.ensemble
    return [
        fit_ensemble(experiment, split, size, method, ensemble, workers)
        for method in codebook.methods
        for size in codebook.sizes
    ]


def fit_ensemble(
    experiment: Experiment, split: Split, size: int, method: Method, ensemble: Ensemble, workers: Workers
) -> Fit:
    recipe, codebook, frames = experiment.recipe, experiment.recipe.codebook, experiment.frames
    quantiser = bags.learn_ensemble(frames, split.basis, codebook, size, method, workers)
    blocks = bags.count_bags(frames, quantiser, codebook.weighting, workers)
    lengths = frames.lengths[split.basis]
    settings = BagSettings(
        front_end=recipe.front_end,
        reads_narrowband=recipe.narrowband,
        assignments=codebook.assignments,
        weighting=codebook.weighting,
        clip_frames=int(np.median(lengths)),
        longest_clip_frames=int(lengths.max()),
    )
    features = BagFeatures(settings, quantiser)
    name = f"2 x {size}, {method}" if len(codebook.methods) > 1 else f"2 x {size}"
    if ensemble.method == "concatenate":
        return experiment.solve("boaw", [Variant(name, features, blocks)], split, workers, ensemble.pca)[0]
    members = experiment.solve("boaw", [Variant(name, features, [block]) for block in blocks], split, workers)
    weights = np.concatenate([member.system.weights for member in members]) / len(members)
    return Fit(
        "boaw",
        name,
        System(features, weights, np.mean([member.system.bias for member in members], axis=0)),
        np.mean([member.devel for member in members], axis=0),
        np.mean([member.test for member in members], axis=0),
        sorted(member.cost for member in members)[len(members) // 2],
        np.mean([member.levels for member in members], axis=0),
        np.mean([member.scales for member in members], axis=0),
        members=members,
    )
