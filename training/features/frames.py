"""The frames of every clip and of its training copies, computed once and kept on disk."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from monitor.frontend.chain import clip_frames
from monitor.frontend.deltas import with_deltas
from monitor.frontend.gate import bundled_weights
from monitor.frontend.settings import FrontEndSettings
from monitor.frontend.smile import functionals
from monitor.units import LLD_COUNT, Arrays, Floats, Ints
from training.corpus.clip import Clip
from training.features import rooms
from training.work.cache import Cache, Entry, key
from training.work.workers import Workers

_CLIPS_PER_TASK = 16


class Frames:
    """`lengths` is (clips, 1 + copies) in frames; column 0 is the clip itself.

    The copies of one of the `groups` share their noises, so that what one noise does to a voice can be seen.
    """

    def __init__(
        self, clips: Sequence[Clip], groups: Ints, settings: FrontEndSettings, copies: int, workers: Workers
    ) -> None:
        recipe = _recipe(settings, copies)
        seeds = (groups if copies else np.zeros_like(groups)).tolist()
        self.entries = [_entry(workers.cache, clip, seed, recipe) for clip, seed in zip(clips, seeds, strict=True)]
        work = list(zip(clips, seeds, self.entries, strict=True))
        tasks = [
            partial(_extract, work[start : start + _CLIPS_PER_TASK], settings, copies)
            for start in range(0, len(work), _CLIPS_PER_TASK)
        ]
        self.lengths: Ints = np.concatenate(workers.run("LLDs", tasks))

    def sample(self, rows: Ints, limit: int) -> tuple[Floats, Floats, Floats]:
        """Up to `limit` random frames of these clips, and the mean and deviation of all their frames."""
        totals = self.lengths[rows].sum(axis=1)
        starts = np.concatenate([[0], np.cumsum(totals)])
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


def functionals_and_frames(cache: Cache, sample_rate: int, clip: Clip, samples: Floats) -> Floats:
    """A clip's functionals. Its plain frames come from the same pass, and are cached for `Frames`."""
    found, llds = functionals(samples, sample_rate)
    _entry(cache, clip, 0, _recipe(FrontEndSettings(sample_rate=sample_rate), 0)).write(_pack([with_deltas(llds)]))
    return found


def _recipe(settings: FrontEndSettings, copies: int) -> str:
    return key(settings, copies, bundled_weights() if settings.gate else None)


def _entry(cache: Cache, clip: Clip, seed: int, recipe: str) -> Entry:
    return cache.entry("frames", clip.digest, seed, recipe)


def _extract(work: list[tuple[Clip, int, Entry]], settings: FrontEndSettings, copies: int) -> Ints:
    return np.stack(
        [entry.get(partial(_compute, clip, seed, settings, copies))["lengths"] for clip, seed, entry in work]
    )


def _compute(clip: Clip, seed: int, settings: FrontEndSettings, copies: int) -> Arrays:
    samples = clip.read(settings.sample_rate)
    versions = [clip_frames(samples, settings)]
    for number in range(copies):
        room, rng = (np.random.default_rng([seed, number]), np.random.default_rng([int(clip.digest, 16), number]))
        copy = clip_frames(rooms.training_copy(samples, number, room, rng), settings) if len(versions[0]) else None
        # A copy that the gate mostly refused would never be read live, so the clip stands in for it.
        versions.append(copy if copy is not None and 2 * len(copy) >= len(versions[0]) else versions[0])
    return _pack(versions)


def _pack(versions: list[Floats]) -> Arrays:
    frames = np.nan_to_num(np.concatenate(versions), copy=False, posinf=0, neginf=0)
    wide = frames.astype(np.float64)
    return {
        "frames": frames,
        "lengths": np.array([len(version) for version in versions]),
        "moments": np.stack([wide.sum(axis=0), np.einsum("ij,ij->j", wide, wide)]),
    }
