"""Frames to words, for every codebook of an ensemble at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monitor.features.bags.search import Packed, nearest, pack
from monitor.units import Floats, Ints


@dataclass(frozen=True, eq=False)
class Quantiser:
    """Standardises frames and finds their words. Training and live use share it.

    `codebooks` is (members, parts, size, dims); the parts of a frame are its LLDs and its deltas.
    `mean` and `deviation` are (parts * dims,). Words are numbered through the whole ensemble.
    """

    mean: Floats
    deviation: Floats
    codebooks: Floats
    assignments: int

    @property
    def word_count(self) -> int:
        members, parts, size, _ = self.codebooks.shape
        return int(members * parts * size)

    @property
    def words_per_frame(self) -> int:
        return int(self.codebooks.shape[0] * self.codebooks.shape[1] * self.assignments)

    @cached_property
    def _packed(self) -> Packed:
        return pack(self.codebooks.reshape(-1, *self.codebooks.shape[2:]))

    def words(self, frames: Floats) -> Ints:
        """(n, parts * dims) frames to (n, words_per_frame) word numbers."""
        standard = (frames - self.mean) / self.deviation
        found = nearest(standard, self._packed, self.assignments, stride=self.codebooks.shape[2])
        return found.reshape(len(frames), self.words_per_frame)

    def count(self, words: Ints) -> Ints:
        """How often each word occurs, as (word_count,)."""
        return np.bincount(words.ravel(), minlength=self.word_count)


def weigh(counts: Ints | Floats, frames: Ints | int, weighting: str) -> Floats:
    """Counts (..., words) to bags: divided by the `frames` (...), as log10(count + 1), or unchanged."""
    if weighting == "counts":
        return counts.astype(np.float32)
    if weighting == "log":
        return np.log10(counts + 1, dtype=np.float32)
    return np.divide(counts, np.maximum(frames, 1)[..., None], dtype=np.float32)
