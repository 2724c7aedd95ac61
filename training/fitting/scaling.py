"""The affine map from a block's features to what the SVM sees, and its folding back into weights."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from monitor.units import Floats
from training.features.block import Values
from training.fitting.penalties import Grouping, nuisances, penalty_of
from training.settings import Augment

_DEVIATION_FLOOR = 0.3  # of the mean deviation; keeps rare words from being blown up into noise
_CHUNK_CLIPS = 256


@dataclass(frozen=True, eq=False)
class Scaling:
    """`(x - offset) / scale`, then, with penalties, shrunk along what rooms, days and voices do to a bag."""

    offset: Floats
    scale: Floats
    shrink: Floats | None = None  # lower Cholesky factor of the penalty on the weights

    def apply(self, values: Floats) -> Floats:
        """For (clips, size) values."""
        scaled = values - self.offset
        scaled /= self.scale
        if self.shrink is None:
            return scaled
        return np.asarray(linalg.solve_triangular(self.shrink, scaled.T, lower=True, check_finite=False).T)

    def fold(self, weights: Floats) -> tuple[Floats, Floats]:
        """(size, outputs) weights on scaled features to weights on raw ones, and what they add to the bias."""
        if self.shrink is not None:
            weights = linalg.solve_triangular(self.shrink, weights, lower=True, trans="T", check_finite=False)
        weights = weights.astype(np.float64) / self.scale[:, None]
        return weights, -self.offset @ weights


def fit_scaling(values: Values, kind: str, augment: Augment, grouping: Grouping) -> Scaling:
    """From the fitted clips, labelled or not. Where some have copies, those and their copies set the scale."""
    flat = values.versions.reshape(-1, values.own.shape[1]) if len(values.versions) else values.own
    offset, spread = flat.min(axis=0), np.ptp(flat, axis=0)
    constant = spread == 0
    if kind == "standard":
        offset = flat.mean(axis=0, dtype=np.float64).astype(np.float32)
        chunks = np.array_split(flat, -(-len(flat) // _CHUNK_CLIPS))
        squares = sum(np.square(chunk - offset).sum(axis=0, dtype=np.float64) for chunk in chunks)
        spread = np.sqrt(squares / len(flat)).astype(np.float32)
    if not (len(values.versions) or augment.has_penalties_without_copies):
        return Scaling(offset, np.where(constant | (spread == 0), np.float32(1), spread))
    scale = spread + np.float32(_DEVIATION_FLOOR * spread.mean() + 1e-12)
    penalty = penalty_of(nuisances(values, scale, grouping), augment)
    return Scaling(offset, scale, linalg.cholesky(penalty, lower=True, overwrite_a=True, check_finite=False))
