"""The frames of every clip and of its training copies, computed once and kept on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched

import numpy as np
from msgspec import Struct, structs

from monitor.admission.clips import NO_SPEECH, AdmittedSpeech, frames_for_model
from monitor.frontend.chain import describe_clip
from monitor.frontend.deltas import with_deltas
from monitor.frontend.frames import MEASURES, Frames, joined, unbroken
from monitor.frontend.gate import bundled_weights
from monitor.frontend.settings import FrontEndSettings
from monitor.frontend.smile.functionals import functionals
from monitor.units import FRAME_RATE, LLD_COUNT, Arrays, Floats, Ints, Mask
from training.corpus.clip import Clip
from training.features.copies import CHANGES, training_copy
from training.work.cache import Cache, Entry, key
from training.work.workers import Workers

_CLIPS_PER_TASK = 16
COUNT_BYTES = 2  # of a word in a bag, at most
_FRAME_BYTES = 4 * 2 * LLD_COUNT + MEASURES.itemsize


class FrameRecipe(Struct, frozen=True):
    """All that decides a clip's frames, besides the clip."""

    front_end: FrontEndSettings
    reads_narrowband: bool = False
    copies: int = 0

    @property
    def key(self) -> str:
        screening = (bundled_weights(), self.reads_narrowband) if self.front_end.gate else None
        return key(self.front_end, self.copies, screening)


@dataclass(frozen=True)
class Job:
    """One clip's frames: what decides them, and where they go. `seed` picks the rooms and noises of its copies."""

    clip: Clip
    seed: int
    recipe: FrameRecipe
    entry: Entry


def plan_frames(
    clips: Sequence[Clip], groups: Ints, recipe: FrameRecipe, cache: Cache, words: int = 0, copied: Mask | None = None
) -> list[Job]:
    """All clips get the recipe's copies, or only the `copied` ones. Raises unless the disk has room for the frames
    that are not yet cached, and for `words` counts of each of their versions.

    The copies of one of the `groups` share their rooms and noises, so that what each does to a voice can be seen.
    The kinds of copy take turns from group to group.
    """
    without_copies = structs.replace(recipe, copies=0)
    keys, jobs, needed_bytes = {own: own.key for own in (recipe, without_copies)}, [], 0.0
    for row, clip in enumerate(clips):
        own = recipe if copied is None or copied[row] else without_copies
        seed = int(groups[row]) if own.copies else 0
        jobs.append(Job(clip, seed, own, _entry(cache, clip, seed, keys[own])))
        if not jobs[-1].entry.path.exists():
            needed_bytes += (1 + own.copies) * (clip.seconds * FRAME_RATE * _FRAME_BYTES + COUNT_BYTES * words)
    cache.require_room(needed_bytes)
    return jobs


class CorpusFrames:
    """The results of some jobs. `lengths` count the frames of each clip, and `totals` those of its copies too.

    `versions` count each clip and its copies.
    """

    def __init__(self, jobs: Sequence[Job], workers: Workers) -> None:
        self.entries = [job.entry for job in jobs]
        self.versions = [1 + job.recipe.copies for job in jobs]
        tasks = [partial(_extract, some) for some in batched(jobs, _CLIPS_PER_TASK, strict=False)]
        counts: Ints = np.concatenate(workers.run("LLDs", tasks))
        self.lengths, self.totals = counts[:, 0], counts[:, 1]

    def lack(self, row: int) -> str:
        """The state that says why a clip has no frames."""
        return str(self.entries[row].read()["lack"]) or NO_SPEECH

    def sample(self, rows: Ints, limit: int) -> tuple[Floats, Floats, Floats]:
        """Up to `limit` random frames of these clips, and the mean and deviation of all their frames."""
        starts = np.concatenate([[0], np.cumsum(self.totals[rows])])
        chosen = np.sort(np.random.default_rng(0).choice(starts[-1], min(limit, starts[-1]), replace=False))
        cuts = chosen.searchsorted(starts)
        sample = np.empty((len(chosen), 2 * LLD_COUNT), np.float32)
        moments = np.zeros((2, 2 * LLD_COUNT))
        for at, row in enumerate(rows):
            stored = self.entries[row].read()
            sample[cuts[at] : cuts[at + 1]] = stored["frames"][chosen[cuts[at] : cuts[at + 1]] - starts[at]]
            moments += stored["moments"]
        mean, square = moments / starts[-1]
        deviation = np.sqrt(np.maximum(square - mean**2, 0))
        return sample, mean.astype(np.float32), np.where(deviation > 1e-12, deviation, 1).astype(np.float32)


def read_versions(entry: Entry) -> list[Frames]:
    """The frames of a clip, and of each of its copies."""
    stored = entry.read()
    frames, stops = Frames(stored["frames"], stored["measures"]), np.cumsum(stored["lengths"])
    return [frames[stop - length : stop] for stop, length in zip(stops, stored["lengths"], strict=True)]


def plain_values(cache: Cache, settings: FrontEndSettings, clip: Clip, *, keep: bool) -> Floats:
    """A clip's (n, 130) frames without copies. They come from the cache if they are there, and go there with `keep`."""
    recipe = FrameRecipe(settings)
    entry, compute = _entry(cache, clip, 0, recipe.key), partial(_compute, clip, 0, recipe)
    return (entry.get(compute) if keep else entry.find() or compute())["frames"]


def functionals_and_frames(cache: Cache, sample_rate: int, clip: Clip) -> Floats:
    """A clip's functionals, as (1, size). Its plain frames come from the same pass, and are cached too."""
    found, llds = functionals(clip.read(sample_rate), sample_rate)
    recipe = FrameRecipe(FrontEndSettings(sample_rate=sample_rate))
    _entry(cache, clip, 0, recipe.key).write(_pack([unbroken(with_deltas(llds))]))
    return found[None]


def _entry(cache: Cache, clip: Clip, seed: int, settings: str) -> Entry:
    return cache.entry("frames", clip.digest, seed, settings)


def _extract(jobs: Sequence[Job]) -> Ints:
    found = (job.entry.get(partial(_compute, job.clip, job.seed, job.recipe))["lengths"] for job in jobs)
    return np.array([(lengths[0], lengths.sum()) for lengths in found])


def _compute(clip: Clip, seed: int, recipe: FrameRecipe) -> Arrays:
    settings = recipe.front_end
    samples = clip.read(settings.sample_rate)
    speech = AdmittedSpeech([samples], settings, reads_narrowband=recipe.reads_narrowband)
    versions = [speech.whole() if settings.gate else describe_clip(samples, settings)]
    if not len(versions[0]):
        return _pack(versions * (1 + recipe.copies), speech.lack or "")
    for number in range(recipe.copies):
        setting, rng = np.random.default_rng([seed, number]), np.random.default_rng([int(clip.digest, 16), number])
        change = CHANGES[(seed * recipe.copies + number) % len(CHANGES)]
        copy = frames_for_model(training_copy(samples, change, setting, rng), settings, reads_narrowband=True)
        # A copy that was mostly refused would never be read live, so the clip stands in for it.
        versions.append(copy if 2 * len(copy) >= len(versions[0]) else versions[0])
    return _pack(versions)


def _pack(versions: list[Frames], lack: str = "") -> Arrays:
    frames = joined(versions)
    values = np.nan_to_num(frames.values, posinf=0, neginf=0)
    wide = values.astype(np.float64)
    return {
        "frames": values,
        "measures": frames.measures,
        "lengths": np.array([len(version) for version in versions]),
        "moments": np.stack([wide.sum(axis=0), np.einsum("ij,ij->j", wide, wide)]),
        "lack": np.array(lack),
    }
