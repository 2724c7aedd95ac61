"""Every variant of a recipe's systems, fitted on a split."""

from collections.abc import Callable
from functools import partial

from monitor.features.kinds import KINDS
from training.fitting.experiment import Experiment, Fit
from training.fitting.splits import Split
from training.kinds import audeep, bags, functionals, plain
from training.work.workers import Workers

# These kinds offer several variants for devel to choose from, and cache their work in stages.
_TRAINERS: dict[str, Callable[[Experiment, Split, Workers], list[Fit]]] = {
    "functionals": functionals.fit,
    "boaw": bags.fit,
    "audeep": audeep.fit,
}


def fit_variants(experiment: Experiment, split: Split, stage: str = "") -> list[Fit]:
    workers = experiment.workers.during(stage)
    trainers = (_TRAINERS.get(kind, partial(plain.fit, kind)) for kind in KINDS if kind in experiment.recipe.systems)
    return [fit for trainer in trainers for fit in trainer(experiment, split, workers)]
