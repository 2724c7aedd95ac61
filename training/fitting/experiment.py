"""A recipe on a corpus: every variant of its systems, fitted on a split."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from msgspec import structs

from monitor.errors import SleepgaugeError
from monitor.model.audeep import AudeepFeatures, AudeepSettings
from monitor.model.bags import BagFeatures, BagSettings
from monitor.model.functionals import FunctionalFeatures, FunctionalSettings
from monitor.model.model import KSS_RANGE, Features, System
from monitor.units import Arrays, Floats, Mask
from training.corpus.corpus import Corpus
from training.features import bags
from training.features.block import Block
from training.features.frames import Frames, functionals_and_frames
from training.features.representations import learn_representations, require_torch
from training.features.whole import describe_clips
from training.fitting.linear import Problem, fit_linear
from training.fitting.splits import Plan, Split, plan_splits
from training.recipe import Ensemble, Kind, Method, Recipe
from training.work.cache import Entry
from training.work.workers import Workers

_LABEL_BANDS = 3  # a speaker's low, middle and high clips each form a group
_GROUP_CLIPS = 25  # stands in for a speaker where there are no ids


@dataclass(frozen=True, eq=False)
class Fit:
    """One variant on one split: its system, and raw (clips, outputs) for devel and test."""

    kind: Kind
    setting: str
    system: System
    devel: Floats
    test: Floats
    cost: float
    components: int = 0
    members: list["Fit"] = field(default_factory=list)


class Experiment:
    def __init__(self, recipe: Recipe, corpus: Corpus, workers: Workers) -> None:
        if "audeep" in recipe.systems:
            require_torch()
        self.recipe, self.corpus, self.workers = recipe, corpus, workers
        self.plan(np.ones(len(corpus.clips), bool))  # fails now if it would fail after the LLDs
        fitted = corpus.labels[corpus.partitions != "test"] if recipe.split.by == "partitions" else corpus.labels
        fitted = fitted[~np.isnan(fitted)]
        limits = KSS_RANGE if corpus.scale != "label" else (float(fitted.min()), float(fitted.max()))
        bands = np.nan_to_num((corpus.labels - limits[0]) / (limits[1] - limits[0]) * _LABEL_BANDS)
        speakers = np.unique(corpus.speakers, return_inverse=True)[1]
        if not speakers.any():
            speakers = np.arange(len(speakers)) // _GROUP_CLIPS
        groups = speakers * _LABEL_BANDS + bands.clip(0, _LABEL_BANDS - 1).astype(int)
        whole = bool((fitted % 1 == 0).all() and limits[1] - limits[0] > 1)
        self.problem = Problem(
            recipe.task, len(corpus.classes), corpus.labels, groups, limits, whole, recipe.regressor, recipe.augment
        )

    @cached_property
    def _functionals(self) -> tuple[Entry, ...]:
        rate = self.recipe.front_end.sample_rate
        describe = partial(functionals_and_frames, self.workers.cache, rate)
        return describe_clips("Functionals", describe, None, self.corpus.clips, rate, self.workers)

    @cached_property
    def frames(self) -> Frames:
        if "functionals" in self.recipe.systems:
            _ = self._functionals  # first, since that pass leaves the frames in the cache
        return Frames(
            self.corpus.clips, self.problem.groups, self.recipe.front_end, self.recipe.augment.copies, self.workers
        )

    @cached_property
    def usable(self) -> Mask:
        """The clips that have features. Those in which the gate finds no speech are named."""
        if "boaw" not in self.recipe.systems:
            return np.ones(len(self.corpus.clips), bool)
        usable: Mask = self.frames.lengths[:, 0] > 0
        for row in np.flatnonzero(~usable):
            self.workers.say(f"Left out, as no speech was found in it: {self.corpus.names[row]}")
        if not usable.any():
            raise SleepgaugeError("No clip holds speech. For other sounds, use --set front_end.gate=false.")
        return usable

    def plan(self, usable: Mask | None = None, *, chooses: bool = False) -> Plan:
        recipe = self.recipe
        options = len(recipe.regressor.costs) * len(recipe.codebook.sizes) * len(recipe.codebook.methods)
        chooses |= options > 1 or "audeep" in recipe.systems
        return plan_splits(self.corpus, self.usable if usable is None else usable, recipe.split, chooses=chooses)

    def fit(self, split: Split, stage: str = "") -> list[Fit]:
        """Every variant that the recipe offers."""
        workers, codebook, fits = self.workers.during(stage), self.recipe.codebook, []
        if "functionals" in self.recipe.systems:
            fits += self._fit_functionals(split, workers)
        if "boaw" in self.recipe.systems:
            for method in codebook.methods:
                fits += [self.fit_bags(split, size, method, self.recipe.ensemble, workers) for size in codebook.sizes]
        if "audeep" in self.recipe.systems:
            fits += self._fit_audeep(split, workers)
        return fits

    def choose(self, fits: Sequence[Fit], split: Split) -> list[Fit]:
        """The best variant of each system, by devel alone."""
        return [
            max((fit for fit in fits if fit.kind == kind), key=lambda f: self.problem.devel_score(f.devel, split.devel))
            for kind in dict.fromkeys(self.recipe.systems)
        ]

    def fit_bags(self, split: Split, size: int, method: Method, ensemble: Ensemble, workers: Workers) -> Fit:
        recipe, codebook = self.recipe, self.recipe.codebook
        quantiser = bags.learn_ensemble(self.frames, split.basis, codebook, size, method, workers)
        blocks = bags.count_bags(self.frames, quantiser, codebook.weighting, workers)
        lengths = self.frames.lengths[split.basis, 0]
        settings = BagSettings(
            recipe.front_end,
            codebook.assignments,
            codebook.weighting,
            clip_frames=int(np.median(lengths)),
            longest_clip_frames=int(lengths.max()),
            reads_narrowband=recipe.narrowband,
        )
        features = BagFeatures(settings, quantiser)
        setting = f"2 x {size}" + f", {method}" * (len(codebook.methods) > 1)
        if ensemble.method == "concatenate":
            return self._solve("boaw", [(setting, features, blocks, self.problem)], split, workers, ensemble.pca)[0]
        members = self._solve("boaw", [(setting, features, [one], self.problem) for one in blocks], split, workers)
        weights = np.concatenate([member.system.weights for member in members]) / len(members)
        return Fit(
            "boaw",
            setting,
            System(features, weights, np.mean([member.system.bias for member in members], axis=0)),
            np.mean([member.devel for member in members], axis=0),
            np.mean([member.test for member in members], axis=0),
            sorted(member.cost for member in members)[len(members) // 2],
            members=members,
        )

    def _fit_functionals(self, split: Split, workers: Workers) -> list[Fit]:
        features = FunctionalFeatures(FunctionalSettings(self.recipe.front_end.sample_rate))
        block = Block(self._functionals, features.size)
        regressor = self.problem.regressor
        jobs = [
            (f"C = {cost:g}", features, [block], replace(self.problem, regressor=structs.replace(regressor, c=cost)))
            for cost in regressor.costs
        ]
        return self._solve("functionals", jobs, split, workers)

    def _fit_audeep(self, split: Split, workers: Workers) -> list[Fit]:
        settings, rate = self.recipe.audeep, self.recipe.front_end.sample_rate
        learnt = learn_representations(self.corpus.clips, split.basis, settings, rate, workers)
        choices = {f"{floor:g} dB": [at] for at, floor in enumerate(settings.clip_db)}
        if len(learnt) > 1:
            choices["concatenated"] = list(range(len(learnt)))
        jobs = []
        for setting, chosen in choices.items():
            own = AudeepSettings(rate, settings.spectrogram, tuple(settings.clip_db[at] for at in chosen))
            features = AudeepFeatures(own, tuple(learnt[at].encoder for at in chosen))
            jobs.append((setting, features, [learnt[at].block for at in chosen], self.problem))
        return self._solve("audeep", jobs, split, workers)

    def _solve(
        self,
        kind: Kind,
        jobs: Sequence[tuple[str, Features, list[Block], Problem]],
        split: Split,
        workers: Workers,
        pca: float = 0.0,
    ) -> list[Fit]:
        tasks = []
        for _, _, blocks, problem in jobs:
            entry = workers.cache.entry("fits", [block.key for block in blocks], problem, split, pca)
            tasks.append(partial(_cached_fit, entry, blocks, problem, split, pca))
        clips, size = len(split.train) + len(split.devel), max(job[2][0].size for job in jobs)
        copies = self.recipe.augment.copies
        memory = (24 if pca else 12) * clips**2 + 8 * clips * size * (1 + copies) + 12 * size**2 * bool(copies)
        return [
            Fit(
                kind,
                setting,
                System(features, found["weights"], found["bias"]),
                found["devel"],
                found["test"],
                float(found["cost"]),
                int(found["components"]),
            )
            for (setting, features, _, _), found in zip(
                jobs, workers.run("SVMs", tasks, bytes_each=memory), strict=True
            )
        ]


def _cached_fit(entry: Entry, blocks: list[Block], problem: Problem, split: Split, pca: float) -> Arrays:
    return entry.get(partial(fit_linear, blocks, problem, split, pca))
