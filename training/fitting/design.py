"""How a recipe divides a corpus into folds, groups and clips with copies, before any clip has been heard."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from monitor.units import Ints, Mask
from training.corpus.corpus import Corpus
from training.features.copies import choose_clips
from training.features.frames import FrameRecipe, Job, plan_frames
from training.fitting.penalties import Grouping
from training.fitting.splits import plan_splits
from training.settings import Recipe
from training.work.cache import Cache

_LABEL_BANDS = 3  # a speaker's low, middle and high clips each form a group
_GROUP_CLIPS = 25  # stands in for a speaker where there are no ids


class Design:
    """Making one raises if the corpus cannot be split, so that this is known before the long work.

    `plan` takes every clip for usable. `days` marks the unlabelled clips that show how people vary from day to day.
    `limits` are those of the labels, and `whole_numbers` says whether they are steps.
    """

    def __init__(self, recipe: Recipe, corpus: Corpus) -> None:
        self.recipe, self.corpus = recipe, corpus
        uses_days = bool(recipe.augment.day_penalty or recipe.augment.content_penalty)
        self.days: Mask = np.isnan(corpus.labels) & (corpus.days != "") & uses_days
        everything = np.ones(len(corpus.clips), bool)
        self.plan = plan_splits(corpus, everything, recipe.split, self.days, chooses=recipe.chooses)
        fitted = corpus.labels[corpus.partitions != "test"] if recipe.split.by == "partitions" else corpus.labels
        fitted = fitted[~np.isnan(fitted)]
        self.limits = corpus.scale.traits.label_limits or (float(fitted.min()), float(fitted.max()))
        self.whole_numbers = bool((fitted % 1 == 0).all() and self.limits[1] - self.limits[0] > 1)

    @cached_property
    def grouping(self) -> Grouping:
        corpus, (low, high) = self.corpus, self.limits
        bands = np.nan_to_num((corpus.labels - low) / (high - low) * _LABEL_BANDS)
        speakers = np.unique(corpus.speakers, return_inverse=True)[1]
        if not speakers.any():
            speakers = np.arange(len(speakers)) // _GROUP_CLIPS
        groups = speakers * _LABEL_BANDS + bands.clip(0, _LABEL_BANDS - 1).astype(int)
        people = _numbered(corpus.origins, corpus.speakers)
        days = np.where(self.days, _numbered(people, corpus.days), -1)
        return Grouping(corpus.origins, people, groups, days, self.days | (corpus.labels == (low + high) / 2))

    @cached_property
    def copied(self) -> Mask:
        """The clips that get training copies. One that is never fitted has no use for them."""
        final, augment = self.plan.final, self.recipe.augment
        seconds = np.array([clip.seconds for clip in self.corpus.clips])
        fitted = np.isin(np.arange(len(seconds)), np.concatenate([final.train, final.devel, final.unlabelled]))
        return choose_clips(fitted & bool(augment.copies), self.grouping.groups, seconds, 60 * augment.copied_minutes)

    def frame_jobs(self, cache: Cache) -> list[Job]:
        """Raises if the disk has no room for the frames and their bags."""
        frames = FrameRecipe(self.recipe.front_end, self.recipe.narrowband, self.recipe.augment.copies)
        return plan_frames(self.corpus.clips, self.grouping.groups, frames, cache, self._word_count, self.copied)

    @property
    def _word_count(self) -> int:
        """Of all the bags that are kept for a clip. Outside partitions, each fold has codebooks of its own."""
        codebook, plan = self.recipe.codebook, self.plan
        ensembles = len(codebook.methods) * (1 if plan.on_partitions else 1 + len(plan.folds))
        return 2 * sum(codebook.sizes) * len(codebook.seed_list) * ensembles if "boaw" in self.recipe.systems else 0


def _numbered(owners: Ints, names: NDArray[np.str_]) -> Ints:
    """A number for each name of each owner."""
    numbers = np.unique(names, return_inverse=True)[1]
    return np.asarray(owners * (numbers.max() + 1) + numbers)
