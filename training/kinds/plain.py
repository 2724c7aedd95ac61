"""Trains any kind of feature through its interface alone."""

import numpy as np

from monitor.features.base import Features
from monitor.features.kinds import KINDS
from monitor.features.running import RunningFeatures
from monitor.units import Floats
from training.corpus.clip import Clip
from training.features.block import Block
from training.features.frames import read_versions
from training.features.whole import describe_clips
from training.fitting.experiment import Experiment, Fit, Variant
from training.fitting.splits import Split
from training.work.workers import Workers


def fit(kind: str, experiment: Experiment, split: Split, workers: Workers) -> list[Fit]:
    recipe, clips = experiment.recipe, experiment.corpus.clips
    samples = (clips[row].read(recipe.front_end.sample_rate) for row in split.basis)
    features = KINDS[kind].learn(samples, recipe.front_end, reads_narrowband=recipe.narrowband)
    block = block_of(kind, features, experiment, workers)
    return experiment.solve(kind, [Variant(f"{features.size} features", features, [block])], split, workers)


def block_of(kind: str, features: Features, experiment: Experiment, workers: Workers) -> Block:
    """The features of every clip and, if they are made from frames, of its copies."""
    clips, entries = experiment.corpus.clips, {}
    if isinstance(features, RunningFeatures):
        entries = dict(zip(clips, experiment.frames.entries, strict=True))

    def describe(clip: Clip) -> Floats:
        """(versions, size). Zeros stand for a clip without speech, which no split uses."""
        if isinstance(features, RunningFeatures):
            versions = read_versions(entries[clip])
            found = [features.describe(features.encode(frames)) if len(frames) else None for frames in versions]
        else:
            found = [features.of_clip(clip.read(features.sample_rate))]
        return np.array([np.zeros(features.size) if vector is None else vector for vector in found], np.float32)

    settings = features.settings, features.arrays, [entry.key for entry in entries.values()]
    return Block(describe_clips(kind.capitalize(), describe, settings, clips, workers), features.size)
