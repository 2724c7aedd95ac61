"""A recipe on a corpus: what is to be learnt, how it is split, and the work that all kinds of feature share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from monitor.errors import SleepgaugeError
from monitor.features.base import Features
from monitor.features.kinds import KINDS
from monitor.features.running import RunningFeatures
from monitor.model.model import System
from monitor.stream.score import why_unread
from monitor.units import FRAME_RATE, Arrays, Floats, Mask
from training.corpus.corpus import Corpus
from training.features.block import Block
from training.features.frames import CorpusFrames, functionals_and_frames
from training.features.voices import with_inferred_speakers
from training.features.whole import describe_clips
from training.fitting.design import Design
from training.fitting.linear import Problem, fit_linear
from training.fitting.normalisation import reference_clips
from training.fitting.splits import Plan, Split, plan_splits
from training.settings import Recipe, Regressor
from training.work.cache import Entry
from training.work.workers import Workers


@dataclass(frozen=True, eq=False)
class Variant:
    """Features, their values for the corpus, and a regressor if it is not the recipe's."""

    name: str
    features: Features
    blocks: list[Block]
    regressor: Regressor | None = None


@dataclass(frozen=True, eq=False)
class Fit:
    """One variant on one split: its system, and raw (clips, outputs) for devel and test."""

    kind: str
    setting: str
    system: System
    devel: Floats
    test: Floats
    cost: float
    levels: Floats  # this and the next are as `fit_linear` gives them
    scales: Floats
    components: int = 0
    members: list[Fit] = field(default_factory=list)

    def like(self, scale: Floats) -> Fit:
        """With a system and test outputs on another fit's `scale`, so that one calibration serves both."""
        gain, offset = self.scales[1, 0] / scale[0], (self.scales[1, 1] - scale[1]) / scale[0]
        system = System(self.system.features, gain * self.system.weights, gain * self.system.bias + offset)
        return replace(self, system=system, test=gain * self.test + offset, levels=gain * self.levels)


class Experiment:
    def __init__(self, recipe: Recipe, corpus: Corpus, workers: Workers) -> None:
        self.recipe, self.corpus, self.workers = recipe, corpus, workers
        self._check_corpora()
        design = Design(recipe, corpus)
        if self.uses_frames:  # inferring speakers takes minutes, so a full disk is found first
            check_disk = partial(design.frame_jobs, workers.cache)
            self.corpus = with_inferred_speakers(corpus, workers, recipe.front_end, check_disk)
        else:
            self.corpus = with_inferred_speakers(corpus, workers)
        self._design = design if self.corpus is corpus else Design(recipe, self.corpus)
        self.grouping = self._design.grouping
        if recipe.normalise.by != "none":  # fails now if it would fail after the LLDs
            reference_clips(self.corpus, np.ones(len(corpus.clips), bool), str(recipe.normalise.visit))

    @cached_property
    def problem(self) -> Problem:
        recipe, corpus, design = self.recipe, self.corpus, self._design
        settings = design.limits, design.whole_numbers, recipe.regressor, recipe.augment, recipe.labels
        copied = int(design.copied.sum())
        problem = Problem(recipe.task, len(corpus.classes), corpus.labels, self.grouping, *settings, copied)
        if recipe.normalise.by == "none":
            return problem
        reference = reference_clips(corpus, self.usable, str(recipe.normalise.visit))
        # A rested visit is its speaker's calibration, and nothing is scored on what it was calibrated on.
        return replace(problem, reference=reference, scored=~reference if recipe.normalise.by == "visit" else None)

    def _check_corpora(self) -> None:
        corpus, settings = self.corpus, self.recipe.labels
        labelled = np.unique(corpus.origins[~np.isnan(corpus.labels)])
        if len(labelled) and labelled[-1] >= len(labelled):
            raise SleepgaugeError("A corpus without labels comes before one with labels. Give it to --data last.")
        if settings.weights and len(settings.weights) < len(labelled):
            raise SleepgaugeError(f"There are {len(labelled)} labelled corpora. Give labels.weights one for each.")
        if "table" in self.recipe.systems and corpus.own_features is None:
            raise SleepgaugeError("The system `table` needs your features. Name their file with --features.")
        if settings.within_speaker and len(np.unique(corpus.speakers)) < 2:
            raise SleepgaugeError("labels.within_speaker needs two or more speakers. Add a speaker column.")

    @cached_property
    def functionals(self) -> tuple[Entry, ...]:
        rate = self.recipe.front_end.sample_rate
        describe = partial(functionals_and_frames, self.workers.cache, rate)
        return describe_clips("Functionals", describe, rate, self.corpus.clips, self.workers)

    @cached_property
    def frames(self) -> CorpusFrames:
        jobs = self._design.frame_jobs(self.workers.cache)
        if "functionals" in self.recipe.systems:
            _ = self.functionals  # first, since that pass leaves the frames in the cache
        return CorpusFrames(jobs, self.workers)

    @property
    def uses_frames(self) -> bool:
        return any(issubclass(KINDS[kind], RunningFeatures) for kind in self.recipe.systems)

    @cached_property
    def usable(self) -> Mask:
        """The clips that have features. Those that admission turns away are named."""
        if not self.uses_frames:
            return np.ones(len(self.corpus.clips), bool)
        usable: Mask = self.frames.lengths > 0
        for row in np.flatnonzero(~usable).tolist():
            self.workers.say(f"Left out {self.corpus.names[row]}. {why_unread(self.frames.lack(row))}")
        if not usable.any():
            raise SleepgaugeError(
                "No clip holds speech that is fit to read. For other sounds, use --set front_end.gate=false."
            )
        return usable

    @property
    def seconds(self) -> Floats:
        """Of each clip's frames. A model without frames counts each clip as one second."""
        return self.frames.lengths / FRAME_RATE if self.uses_frames else np.ones(len(self.corpus.clips))

    def plan(self, *, chooses: bool = False) -> Plan:
        """Of the usable clips."""
        recipe = self.recipe
        return plan_splits(self.corpus, self.usable, recipe.split, self._design.days, chooses=chooses or recipe.chooses)

    def choose(self, fits: Sequence[Fit], split: Split) -> list[Fit]:
        """The best variant of each system, by devel alone."""
        return [
            max((fit for fit in fits if fit.kind == kind), key=lambda f: self.problem.devel_score(f.devel, split.devel))
            for kind in dict.fromkeys(self.recipe.systems)
        ]

    def solve(
        self, kind: str, variants: Sequence[Variant], split: Split, workers: Workers, pca: float = 0.0
    ) -> list[Fit]:
        """A linear model for each variant."""
        tasks = []
        for variant in variants:
            problem = replace(self.problem, regressor=variant.regressor or self.problem.regressor)
            entry = workers.cache.entry("fits", [block.key for block in variant.blocks], problem, split, pca)
            tasks.append(partial(_cached_fit, entry, variant.blocks, problem, split, pca))
        memory = max(self._bytes_to_fit(variant.blocks[0].size, split, pca) for variant in variants)
        return [
            Fit(
                kind,
                variant.name,
                System(variant.features, found["weights"], found["bias"]),
                found["devel"],
                found["test"],
                float(found["cost"]),
                found["levels"],
                found["scales"],
                int(found["components"]),
            )
            for variant, found in zip(variants, workers.run("SVMs", tasks, bytes_each=memory), strict=True)
        ]

    def _bytes_to_fit(self, size: int, split: Split, pca: float) -> int:
        """Roughly: the Gram matrix, one block with its scaled twin, and any penalty."""
        clips, copies = len(split.train) + len(split.devel), self.recipe.augment.copies
        versions = clips + copies * self.problem.copied_clips
        return (24 if pca else 12) * clips**2 + 8 * size * versions + (12 * size**2 if copies else 0)


def _cached_fit(entry: Entry, blocks: list[Block], problem: Problem, split: Split, pca: float) -> Arrays:
    return entry.get(partial(fit_linear, blocks, problem, split, pca))
