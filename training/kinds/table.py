"""Trains on the user's own features."""

from monitor.features.table import TableFeatures, TableSettings
from training.features.block import Block, piece_of
from training.fitting.experiment import Experiment, Fit, Variant
from training.fitting.splits import Split
from training.work.workers import Workers


def fit(experiment: Experiment, split: Split, workers: Workers) -> list[Fit]:
    own = experiment.corpus.own_features
    assert own is not None
    features = TableFeatures(TableSettings(own.columns, experiment.recipe.front_end.sample_rate))
    entry = workers.cache.entry("tables", own.values)
    entry.get(lambda: piece_of(own.values))
    variant = Variant(f"{features.size} features", features, [Block((entry,), features.size)])
    return experiment.solve("table", [variant], split, workers)
