"""The affine map from a block's features to what the SVM sees, and its folding back into weights."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from monitor.units import Floats, Ints
from training.recipe import Augment

_PENALTY_SIZE = 512  # the penalties are stated for blocks of this many features, and scale from there
_DEVIATION_FLOOR = 0.3  # of the mean deviation; keeps rare words from being blown up into noise
_CHUNK_CLIPS = 256


@dataclass(frozen=True, eq=False)
class Scaling:
    """`(x - offset) / scale`, then, with training copies, shrunk along the ways in which rooms move a bag."""

    offset: Floats
    scale: Floats
    shrink: Floats | None = None  # lower Cholesky factor of the penalty on the weights

    def apply(self, values: Floats) -> Floats:
        """(clips, 1 + copies, size) to (clips, size). A clip is the mean of its versions."""
        scaled = values[:, 0] - self.offset if values.shape[1] == 1 else values.mean(axis=1) - self.offset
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


def fit_scaling(values: Floats, kind: str, augment: Augment, groups: Ints) -> Scaling:
    """From the (clips, 1 + copies, size) of the fitted clips. `groups` joins one speaker's like clips."""
    flat = values.reshape(-1, values.shape[2])
    offset, spread = flat.min(axis=0), np.ptp(flat, axis=0)
    constant = spread == 0
    if kind == "standard":
        offset = flat.mean(axis=0, dtype=np.float64).astype(np.float32)
        chunks = np.array_split(flat, -(-len(flat) // _CHUNK_CLIPS))
        squares = sum(np.square(chunk - offset).sum(axis=0, dtype=np.float64) for chunk in chunks)
        spread = np.sqrt(squares / len(flat)).astype(np.float32)
    if values.shape[1] == 1:
        return Scaling(offset, np.where(constant | (spread == 0), np.float32(1), spread))

    scale = spread + np.float32(_DEVIATION_FLOOR * spread.mean() + 1e-12)
    penalty = np.zeros((len(scale), len(scale)), np.float32)
    shifts = []
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        total = 0
        for chunk in np.array_split(members, -(-len(members) // _CHUNK_CLIPS)):
            moves = (values[chunk] - values[chunk].mean(axis=1, keepdims=True)) / scale
            total += moves.sum(axis=0)
            moves = moves.reshape(-1, len(scale))
            penalty += np.float32(augment.clip_penalty) * (moves.T @ moves)
        shifts.append(total / np.float32(np.sqrt(len(members))))
    # What a room does to all of a speaker's clips alike is what a long window cannot average away.
    stacked = np.concatenate(shifts)
    penalty += np.float32(augment.speaker_penalty) * (stacked.T @ stacked)
    penalty *= _PENALTY_SIZE / len(scale) / len(flat)
    penalty[np.diag_indices_from(penalty)] += 1
    return Scaling(offset, scale, linalg.cholesky(penalty, lower=True, overwrite_a=True, check_finite=False))
