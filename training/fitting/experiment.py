"""A recipe on a corpus: what is to be learnt, how it is split, and the work that all kinds of feature share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from monitor.errors import SleepgaugeError
from monitor.features.base import Features
from monitor.features.kinds import KINDS
from monitor.features.running import RunningFeatures
from monitor.model.model import System
from monitor.stream.score import why_unread
from monitor.units import FRAME_RATE, Arrays, Floats, Ints, Mask
from training.corpus.corpus import Corpus
from training.features.block import Block
from training.features.copies import choose_clips
from training.features.frames import CorpusFrames, FrameRecipe, functionals_and_frames, require_room
from training.features.voices import with_inferred_speakers
from training.features.whole import describe_clips
from training.fitting.linear import Problem, fit_linear
from training.fitting.normalisation import reference_clips
from training.fitting.penalties import Grouping
from training.fitting.splits import Plan, Split, plan_splits
from training.recipe import Recipe, Regressor
from training.work.cache import Entry
from training.work.workers import Workers

_LABEL_BANDS = 3  # a speaker's low, middle and high clips each form a group
_GROUP_CLIPS = 25  # stands in for a speaker where there are no ids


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
    members: list["Fit"] = field(default_factory=list)

    def like(self, scale: Floats) -> "Fit":
        """With a system and test outputs on another fit's `scale`, so that one calibration serves both."""
        gain, offset = self.scales[1, 0] / scale[0], (self.scales[1, 1] - scale[1]) / scale[0]
        system = System(self.system.features, gain * self.system.weights, gain * self.system.bias + offset)
        return replace(self, system=system, test=gain * self.test + offset, levels=gain * self.levels)


class Experiment:
    def __init__(self, recipe: Recipe, corpus: Corpus, workers: Workers) -> None:
        self.recipe, self.corpus, self.workers = recipe, corpus, workers
        self._check_corpora()
        self._days = (
            np.isnan(corpus.labels)
            & (corpus.days != "")
            & bool(recipe.augment.day_penalty or recipe.augment.content_penalty)
        )
        self.plan(np.ones(len(corpus.clips), bool))  # fails now if it would fail after the LLDs
        if self.uses_frames and not any(corpus.speakers):  # inferring speakers takes minutes
            copied_seconds = 60 * recipe.augment.copied_minutes
            require_room(corpus.clips, self._frame_recipe, workers.cache, self._word_count, copied_seconds)
        corpus = self.corpus = with_inferred_speakers(corpus, workers, recipe.front_end)
        if recipe.normalise.by != "none":
            reference_clips(corpus, np.ones(len(corpus.clips), bool), str(recipe.normalise.visit))  # likewise
        fitted = corpus.labels[corpus.partitions != "test"] if recipe.split.by == "partitions" else corpus.labels
        fitted = fitted[~np.isnan(fitted)]
        limits = corpus.scale.traits.label_limits or (float(fitted.min()), float(fitted.max()))
        bands = np.nan_to_num((corpus.labels - limits[0]) / (limits[1] - limits[0]) * _LABEL_BANDS)
        speakers = np.unique(corpus.speakers, return_inverse=True)[1]
        if not speakers.any():
            speakers = np.arange(len(speakers)) // _GROUP_CLIPS
        groups = speakers * _LABEL_BANDS + bands.clip(0, _LABEL_BANDS - 1).astype(int)
        whole = bool((fitted % 1 == 0).all() and limits[1] - limits[0] > 1)
        people = _numbered(corpus.origins, corpus.speakers)
        days = np.where(self._days, _numbered(people, corpus.days), -1)
        self.grouping = Grouping(corpus.origins, people, groups, days, self._days | (corpus.labels == sum(limits) / 2))
        self._scale = limits, whole

    @cached_property
    def problem(self) -> Problem:
        recipe, corpus = self.recipe, self.corpus
        settings = *self._scale, recipe.regressor, recipe.augment, recipe.labels
        problem = Problem(recipe.task, len(corpus.classes), corpus.labels, self.grouping, *settings)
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
        if "functionals" in self.recipe.systems:
            _ = self.functionals  # first, since that pass leaves the frames in the cache
        groups = self.grouping.groups
        return CorpusFrames(self.corpus.clips, groups, self._frame_recipe, self.workers, self._word_count, self.copied)

    @property
    def _frame_recipe(self) -> FrameRecipe:
        return FrameRecipe(self.recipe.front_end, self.recipe.narrowband, self.recipe.augment.copies)

    @property
    def _word_count(self) -> int:
        """Of all the bags that are kept for a clip. Outside partitions, each fold has codebooks of its own."""
        codebook, plan = self.recipe.codebook, self.plan(np.ones(len(self.corpus.clips), bool))
        ensembles = len(codebook.methods) * (1 if plan.on_partitions else 1 + len(plan.folds))
        return 2 * sum(codebook.sizes) * len(codebook.seed_list) * ensembles if "boaw" in self.recipe.systems else 0

    @cached_property
    def copied(self) -> Mask:
        """The clips that get training copies. One that is never fitted has no use for them."""
        everything, augment = np.ones(len(self.corpus.clips), bool), self.recipe.augment
        final, seconds = self.plan(everything).final, np.array([clip.seconds for clip in self.corpus.clips])
        fitted = np.isin(np.arange(len(everything)), np.concatenate([final.train, final.devel, final.unlabelled]))
        return choose_clips(fitted & bool(augment.copies), self.grouping.groups, seconds, 60 * augment.copied_minutes)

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

    def plan(self, usable: Mask | None = None, *, chooses: bool = False) -> Plan:
        usable, recipe = self.usable if usable is None else usable, self.recipe
        return plan_splits(self.corpus, usable, recipe.split, self._days, chooses=chooses or recipe.chooses)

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
        clips, size = len(split.train) + len(split.devel), max(variant.blocks[0].size for variant in variants)
        copies = self.recipe.augment.copies
        memory = (
            (24 if pca else 12) * clips**2
            + 8 * size * (clips + copies * int(self.copied.sum()))
            + 12 * size**2 * bool(copies)
        )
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


def _numbered(owners: Ints, names: NDArray[np.str_]) -> Ints:
    """A number for each name of each owner."""
    numbers = np.unique(names, return_inverse=True)[1]
    return np.asarray(owners * (numbers.max() + 1) + numbers)


def _cached_fit(entry: Entry, blocks: list[Block], problem: Problem, split: Split, pca: float) -> Arrays:
    return entry.get(partial(fit_linear, blocks, problem, split, pca))
