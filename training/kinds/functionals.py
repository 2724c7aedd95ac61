"""Trains on openSMILE's functionals: a variant for each C."""

from msgspec import structs

from monitor.features.functionals import FunctionalFeatures, FunctionalSettings
from training.features.block import Block
from training.fitting.experiment import Experiment, Fit, Variant
from training.fitting.splits import Split
from training.work.workers import Workers


def fit(experiment: Experiment, split: Split, workers: Workers) -> list[Fit]:
    features = FunctionalFeatures(FunctionalSettings(experiment.recipe.front_end.sample_rate))
    block, regressor = Block(experiment.functionals, features.size), experiment.recipe.regressor
    variants = [Variant(f"C = {c:g}", features, [block], structs.replace(regressor, c=c)) for c in regressor.costs]
    return experiment.solve("functionals", variants, split, workers)
