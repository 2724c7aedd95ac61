"""A block: the features of every clip under one codebook pair, encoder or set of functionals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monitor.features.bags.quantiser import weigh
from monitor.units import Arrays, Floats, Ints, Mask
from training.work.cache import Entry, key


@dataclass(frozen=True, eq=False)
class Values:
    """`own` is (clips, size). `versions` is (k, 1 + copies, size): each of the k clips that `has_copies`, and then
    its training copies."""

    own: Floats
    has_copies: Mask
    versions: Floats

    @classmethod
    def of(cls, own: Floats) -> Values:
        """For clips without copies."""
        return cls(own, np.zeros(len(own), bool), own[:0, None])

    def __getitem__(self, rows: Ints) -> Values:
        places = self.has_copies.cumsum()[rows] - 1
        return Values(self.own[rows], self.has_copies[rows], self.versions[places[self.has_copies[rows]]])

    def means(self) -> Floats:
        """(clips, size): a clip is fitted as the mean of its versions."""
        if not len(self.versions):
            return self.own
        means = self.own.copy()
        means[self.has_copies] = self.versions.mean(axis=1)
        return means


@dataclass(frozen=True)
class Block:
    """Lives in the cache, in pieces of consecutive clips. With a `weighting`, the pieces are word counts.

    Pieces come from `piece_of`. They may be wider than the block, which then starts at their `first_column`.
    """

    pieces: tuple[Entry, ...]
    size: int
    weighting: str | None = None
    first_column: int = 0

    @property
    def key(self) -> str:
        return key([piece.key for piece in self.pieces], self.weighting, self.first_column)

    def load(self, rows: Ints) -> Values:
        """These clips, in the order given."""
        own, has_copies, start = None, np.zeros(len(rows), bool), 0
        copied: dict[int, Floats] = {}
        for piece in self.pieces:
            stored = piece.read()
            counts = stored["versions"]
            here, firsts = np.flatnonzero((rows >= start) & (rows < start + len(counts))), counts.cumsum() - counts
            local, start = rows[here] - start, start + len(counts)
            found = self._weighed(stored, firsts[local])
            own = np.empty((len(rows), *found.shape[1:]), np.float32) if own is None else own
            own[here], has_copies[here] = found, counts[local] > 1
            if (some := has_copies[here]).any():
                versions = self._weighed(stored, firsts[local[some], None] + np.arange(counts.max()))
                copied |= zip(here[some].tolist(), versions, strict=True)
        assert own is not None
        return Values(own, has_copies, np.stack([copied[at] for at in sorted(copied)])) if copied else Values.of(own)

    def _weighed(self, stored: Arrays, places: Ints) -> Floats:
        values = stored["values"][..., self.first_column : self.first_column + self.size][places]
        return weigh(values.astype(np.float32), stored["lengths"][places], self.weighting) if self.weighting else values


def piece_of(values: Floats | Ints, versions: Sequence[int] | None = None, lengths: Sequence[int] = ()) -> Arrays:
    """What a piece stores. `values` have a row for each version of each clip, and `versions` say how many each clip
    has: one, by default. Word counts come with the `lengths` of their rows, in frames."""
    counts = np.ones(len(values), int) if versions is None else np.array(versions)
    return {"values": values, "versions": counts, "lengths": np.array(lengths, int)}
