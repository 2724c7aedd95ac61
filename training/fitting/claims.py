"""All that a model says of itself, from predictions for clips that neither fitted nor chose anything."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import structs

from monitor.errors import SleepgaugeError
from monitor.model.band import Band
from monitor.model.model import HeldOut, Normalised, fuse
from monitor.model.scales import POINTS_PER_STEP
from monitor.units import Floats, Ints, Mask
from training.fitting import calibration
from training.fitting.evidence import HeldOutClips
from training.fitting.experiment import Experiment, Fit
from training.fitting.splits import Plan

_RESTED_QUANTILE = 1 / 3  # of the labels; a calibration is taken to be like the clips up to this


@dataclass(frozen=True, eq=False)
class Predictions:
    """Each system's raw (clips, outputs) for `rows`, and the fold that each clip was in."""

    rows: Ints
    folds: Ints
    outputs: list[Floats]

    @classmethod
    def joined(cls, folds: Sequence[tuple[Ints, list[Floats]]]) -> Predictions:
        rows, outputs = zip(*folds, strict=True)
        numbers = np.repeat(np.arange(len(rows)), [len(own) for own in rows])
        return cls(np.concatenate(rows), numbers, [np.concatenate(own) for own in zip(*outputs, strict=True)])

    def __getitem__(self, kept: Mask) -> Predictions:
        return Predictions(self.rows[kept], self.folds[kept], [own[kept] for own in self.outputs])


@dataclass(frozen=True)
class Claims:
    """The defaults are for classes, which are not calibrated."""

    slope: float = 1.0
    intercept: float = 0.0
    range: tuple[float, float] = (0.0, 1.0)
    band: Band = Band()
    held_out: HeldOut | None = None
    normalised: Normalised | None = None
    evidence: HeldOutClips | None = None

    def apply(self, outputs: Floats) -> Floats:
        return (self.slope * outputs + self.intercept).clip(*self.range) if self.held_out else outputs


def make_claims(
    experiment: Experiment, plan: Plan, held_out: Predictions, chosen: Sequence[Fit], fitted: Ints
) -> Claims:
    """`chosen` are the model's own systems, and `fitted` the clips that they were fitted to."""
    recipe, corpus, problem = experiment.recipe, experiment.corpus, experiment.problem
    if recipe.task != "regression":
        return Claims()
    held_out = held_out[problem.counts(held_out.rows)]
    if not len(rows := held_out.rows):
        raise SleepgaugeError("Every labelled clip is of the rested visit, so none is left to score. Add other visits.")
    voice = recipe.voice if corpus.scale.traits.is_relative else None
    clips = HeldOutClips(
        fuse(recipe.task, held_out.outputs)[:, 0],
        (corpus.labels[rows] - 1) * POINTS_PER_STEP if voice else corpus.labels[rows],
        corpus.speakers[rows],
        experiment.seconds[rows],
        held_out.folds,
        corpus.visits[rows] if all(corpus.visits[rows]) else None,
        None if corpus.voices is None else corpus.voices[rows],
        plan.are_disjoint,
        limits := corpus.scale.traits.limits or problem.limits,
    )
    slope, intercept = calibration.calibrate(clips, voice, within_speaker=recipe.labels.within_speaker)
    values = slope * clips.raw + intercept
    band, normalised = calibration.measure_band(clips, values, voice), None
    if problem.reference is not None:
        centre = slope * float(np.mean([fit.system.bias[0] for fit in chosen])) + intercept
        rested = float(values[clips.targets <= np.quantile(clips.targets, _RESTED_QUANTILE)].mean())
        visit = str(recipe.normalise.visit)
        normalised = Normalised(visit, centre, centre if visit else rested, band)
        levels = np.mean([fit.levels for fit in chosen], axis=0)[np.unique(experiment.grouping.speakers[fitted])]
        band = structs.replace(band, steady=band.steady + slope**2 * float(levels.var(ddof=len(levels) > 1)))
    return Claims(
        slope, intercept, limits, band, calibration.held_out_error(clips, values.clip(*limits)), normalised, clips
    )
