"""Descriptions of whole clips that need no fitting: functionals and spectrograms."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from monitor.units import Floats
from training.corpus.clip import Clip
from training.work.cache import Entry
from training.work.workers import Workers

_CLIPS_PER_PIECE = 32


def describe_clips(
    title: str,
    describe: Callable[[Clip, Floats], Floats],
    settings: object,
    clips: Sequence[Clip],
    sample_rate: int,
    workers: Workers,
) -> tuple[Entry, ...]:
    """Cache `describe` of each clip, as the pieces of a `Block`. `settings` must pin down what it does."""
    groups = [clips[start : start + _CLIPS_PER_PIECE] for start in range(0, len(clips), _CLIPS_PER_PIECE)]
    pieces = tuple(
        workers.cache.entry(title.lower(), settings, sample_rate, [clip.digest for clip in group]) for group in groups
    )
    pairs = zip(groups, pieces, strict=True)
    workers.run(title, [partial(_piece, describe, g, sample_rate, piece) for g, piece in pairs if not piece.find()])
    return pieces


def _piece(describe: Callable[[Clip, Floats], Floats], clips: Sequence[Clip], sample_rate: int, entry: Entry) -> None:
    values = [describe(clip, clip.read(sample_rate)) for clip in clips]
    entry.write({"values": np.stack(values)[:, None]})
