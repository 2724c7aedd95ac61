"""Every variant of a recipe's systems, fitted on a split."""

from collections.abc import Callable
from functools import partial

from monitor.errors import SleepgaugeError
from monitor.features.kinds import KINDS
from training.features.representations import require_torch
from training.fitting.experiment import Experiment, Fit
from training.fitting.splits import Split
from training.kinds import audeep, bags, encoder, fisher, functionals, plain, table
from training.settings import Recipe
from training.work.workers import Workers

# These kinds offer several variants for devel to choose from, and cache their work in stages.
_TRAINERS: dict[str, Callable[[Experiment, Split, Workers], list[Fit]]] = {
    "functionals": functionals.fit,
    "boaw": bags.fit,
    "audeep": audeep.fit,
    "fisher": fisher.fit,
    "encoder": encoder.fit,
    "table": table.fit,
}


def check_needs(recipe: Recipe) -> None:
    """Raises now for what a system would lack after the others' long work."""
    if "audeep" in recipe.systems:
        require_torch()
    if "encoder" in recipe.systems:
        if not recipe.encoder.model:
            raise SleepgaugeError(
                "The encoder needs a pretrained model, which it downloads. Name one, as in "
                "--set encoder.model=openai/whisper-tiny, or leave encoder out of systems."
            )
        encoder.check(recipe.encoder)


def fit_variants(experiment: Experiment, split: Split, stage: str = "") -> list[Fit]:
    workers = experiment.workers.during(stage)
    trainers = (_TRAINERS.get(kind, partial(plain.fit, kind)) for kind in KINDS if kind in experiment.recipe.systems)
    return [fit for trainer in trainers for fit in trainer(experiment, split, workers)]
