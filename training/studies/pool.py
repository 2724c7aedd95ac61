"""Predictions pooled over the splits of a study."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from monitor.model.model import fuse
from monitor.units import Floats, Ints
from training.fitting.calibration import least_squares
from training.fitting.experiment import Experiment, Fit
from training.kinds.trainers import fit_variants
from training.scoring.estimate import Estimate
from training.scoring.scored import Scored

PARTS = ("devel", "test")

type Fused = Sequence[Sequence[Fit]]  # for each split, the systems to fuse


class Pool:
    """The corpus's partitions, or else the folds of a cross-validation. In each part, a clip counts once."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        plan = experiment.plan(chooses=True)
        self.splits = [plan.final] if plan.on_partitions else plan.folds
        self.method = "the corpus's own partitions"
        if not plan.on_partitions:
            self.method = f"{plan.method}, pooled; each fold chooses its settings on a third of its training data"
        every = {part: np.concatenate([getattr(split, part) for split in self.splits]) for part in PARTS}
        self._first = {part: np.sort(np.unique(rows, return_index=True)[1]) for part, rows in every.items()}
        self.rows: dict[str, Ints] = {part: rows[self._first[part]] for part, rows in every.items()}

    @cached_property
    def variants(self) -> list[list[Fit]]:
        """For each split."""
        return [fit_variants(self.experiment, split) for split in self.splits]

    @cached_property
    def chosen(self) -> list[list[Fit]]:
        """For each split, the best variant of each system on that split's own devel."""
        return [self.experiment.choose(own, split) for own, split in zip(self.variants, self.splits, strict=True)]

    def labels(self, part: str) -> Floats:
        return self.experiment.corpus.labels[self.rows[part]]

    def joined(self, each: Sequence[Floats], part: str) -> Floats:
        """The values of each split's clips, as those of `rows`."""
        return np.concatenate(each)[self._first[part]]

    def outputs(self, fits: Fused, part: str) -> Floats:
        """As the papers finish them."""
        pooled = [self.joined([getattr(own[at], part) for own in fits], part) for at in range(len(fits[0]))]
        return self.experiment.problem.finish(pooled, self.rows["devel"])

    def calibrated(self, fits: Fused, part: str) -> Floats:
        """As a model would give them: a regression is fitted to the labels of each split's devel, and not rounded."""
        problem, each = self.experiment.problem, []
        for own, split in zip(fits, self.splits, strict=True):
            own = [fit.like(fit.scales[0]) for fit in own]  # as before the refit
            devel, outputs = (fuse(problem.task, [getattr(fit, name) for fit in own]) for name in ("devel", part))
            if problem.task == "regression":
                slope, intercept = least_squares(devel[:, 0], problem.labels[split.devel])
                outputs = (slope * outputs + intercept).clip(*problem.limits)
            each.append(outputs)
        return self.joined(each, part)

    def scored(self, outputs: Floats, part: str) -> Scored:
        experiment, counts = self.experiment, self.experiment.problem.counts(self.rows[part])
        return Scored(
            experiment.corpus, self.rows[part][counts], outputs[counts], True, experiment.recipe.study.resamples
        )

    def estimate(self, outputs: Sequence[Floats], part: str, metric: str) -> Estimate:
        """The mean score of one or more sets of outputs."""
        each = [self.scored(one, part).estimate(metric) for one in outputs]
        return Estimate(
            lambda weights: np.mean([one.metric(weights) for one in each], axis=0), each[0].speakers, each[0].resamples
        )

    def devel_scores(self, fits: Sequence[Fit], metric: str) -> Floats:
        """Of one fit for each split, on that split's devel alone: all that its choices may go by."""
        experiment, scores = self.experiment, []
        for fit, split in zip(fits, self.splits, strict=True):
            outputs = experiment.problem.finish([fit.devel], split.devel)
            counts = experiment.problem.counts(split.devel)
            scores.append(Scored(experiment.corpus, split.devel[counts], outputs[counts]).estimate(metric).rank)
        return np.array(scores)

    def describe(self) -> str:
        corpus = self.experiment.corpus
        unit = "speakers" if len(np.unique(corpus.speakers)) > 1 else "clips"
        return (
            f"{len(corpus.clips)} clips, split by {self.method}. Devel chooses the settings, so its figures are "
            f"optimistic. Under each figure is its 95% bootstrap interval over {unit}."
        )
