"""Descriptions of whole clips, cached in pieces."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import batched

import numpy as np

from monitor.units import Floats
from training.corpus.clip import Clip
from training.features.block import piece_of
from training.work.cache import Entry, key
from training.work.workers import Workers

_CLIPS_PER_PIECE = 32


def describe_clips(
    title: str, describe: Callable[[Clip], Floats], settings: object, clips: Sequence[Clip], workers: Workers
) -> tuple[Entry, ...]:
    """Cache each clip's (versions, ...) description, as the pieces of a `Block`. `settings` must pin it down."""
    groups = list(batched(clips, _CLIPS_PER_PIECE, strict=False))
    settings = key(settings)
    pieces = tuple(workers.cache.entry(title.lower(), settings, [clip.digest for clip in group]) for group in groups)
    pairs = zip(groups, pieces, strict=True)
    workers.run(title, [partial(_piece, describe, group, piece) for group, piece in pairs if not piece.find()])
    return pieces


def _piece(describe: Callable[[Clip], Floats], clips: Sequence[Clip], entry: Entry) -> None:
    found = [describe(clip) for clip in clips]
    entry.write(piece_of(np.concatenate(found), [len(versions) for versions in found]))
