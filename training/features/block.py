"""A block: the features of every clip under one codebook pair, encoder or set of functionals."""

from dataclasses import dataclass

import numpy as np

from monitor.features.bags.quantiser import weigh
from monitor.units import Floats, Ints
from training.work.cache import Entry, key


@dataclass(frozen=True)
class Block:
    """Lives in the cache, in pieces of consecutive clips. With a `weighting`, the pieces are word counts.

    Pieces may be wider than the block, which then starts at their `first_column`.
    """

    pieces: tuple[Entry, ...]
    size: int
    weighting: str | None = None
    first_column: int = 0

    @property
    def key(self) -> str:
        return key([piece.key for piece in self.pieces], self.weighting, self.first_column)

    def load(self, rows: Ints) -> Floats:
        """(rows, 1 + copies, size), in the order given."""
        found, start = None, 0
        for piece in self.pieces:
            stored = piece.read()
            values = stored["values"][..., self.first_column : self.first_column + self.size]
            if found is None:
                found = np.empty((len(rows), *values.shape[1:]), np.float32)
            here = np.flatnonzero((rows >= start) & (rows < start + len(values)))
            local = rows[here] - start
            found[here] = (
                weigh(values[local].astype(np.float32), stored["lengths"][local], self.weighting)
                if self.weighting
                else values[local]
            )
            start += len(values)
        assert found is not None
        return found
