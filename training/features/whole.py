"""Descriptions of whole clips, cached in pieces."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import batched

import numpy as np

from monitor.units import Arrays, Floats
from training.corpus.clip import Clip
from training.features.block import piece_of
from training.work.cache import Entry, key
from training.work.workers import Workers

_CLIPS_PER_PIECE = 32


def describe_clips(
    title: str, describe: Callable[[Clip], Floats], settings: object, clips: Sequence[Clip], workers: Workers
) -> tuple[Entry, ...]:
    """Cache each clip's (versions, ...) description, as the pieces of a `Block`."""
    return cache_in_pieces(title, partial(_piece, describe), settings, clips, workers)


def cache_in_pieces(
    title: str,
    compute: Callable[[Sequence[Clip]], Arrays],
    settings: object,
    clips: Sequence[Clip],
    workers: Workers,
    before_work: Callable[[], object] = lambda: None,
) -> tuple[Entry, ...]:
    """`settings` must pin down what `compute` gives. `before_work` is called unless every piece is in the cache."""
    groups = list(batched(clips, _CLIPS_PER_PIECE, strict=False))
    settings = key(settings)
    pieces = tuple(workers.cache.entry(title.lower(), settings, [clip.digest for clip in group]) for group in groups)
    pairs = zip(groups, pieces, strict=True)
    if tasks := [partial(_store, compute, group, piece) for group, piece in pairs if not piece.find()]:
        before_work()
        workers.run(title, tasks)
    return pieces


def _store(compute: Callable[[Sequence[Clip]], Arrays], clips: Sequence[Clip], entry: Entry) -> None:
    entry.write(compute(clips))


def _piece(describe: Callable[[Clip], Floats], clips: Sequence[Clip]) -> Arrays:
    found = [describe(clip) for clip in clips]
    return piece_of(np.concatenate(found), [len(versions) for versions in found])
