"""Fisher vectors: how some speech pulls at the means and variances of a mixture of Gaussians.

As with bags, there is one mixture for the LLDs and one for their deltas. The vector comes from sums over frames, so a
window only adds what enters and subtracts what leaves. Roots and a norm are often applied to it afterwards. They gained
nothing on our corpora, and without them the vector of a long window is the mean of its clips' vectors.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monitor.features.running import RunningFeatures, RunningSettings, Tally, Window
from monitor.frontend.frames import Frames
from monitor.frontend.smile import ENERGY
from monitor.jit import kernel
from monitor.units import LLD_COUNT, Arrays, Floats

PARTS = 2
_MOMENTS = 1 + 2 * LLD_COUNT  # of a part of a frame: one, its values, and their squares
_FURTHEST = 5.0  # deviations; a few LLDs have tails so long that one click would outweigh a sentence
_LEAST_LOG_SHARE = -30.0  # smaller shares would be denormal numbers in the sums, which are slow
_ARRAYS = ("mean", "deviation", "shares", "centres", "variances")


class FisherSettings(RunningSettings, frozen=True, tag="fisher"):
    pass


@dataclass(frozen=True, eq=False)
class Mixtures:
    """Diagonal Gaussians for standardised frames: (2, k) `shares`, and (2, k, 65) `centres` and `variances`."""

    shares: Floats
    centres: Floats
    variances: Floats

    @cached_property
    def _log_density(self) -> Floats:
        """(2, moments, k): a log density is linear in a frame's moments."""
        constant = np.log(self.shares) - 0.5 * (np.log(self.variances) + self.centres**2 / self.variances).sum(axis=2)
        terms = np.concatenate([constant[..., None], self.centres / self.variances, -0.5 / self.variances], axis=2)
        return np.ascontiguousarray(terms.transpose(0, 2, 1), np.float32)

    def sums(self, moments: Floats) -> Floats:
        """(2, k, moments): the moments of (2, n, moments) frames, shared out among the Gaussians."""
        shares = moments @ self._log_density
        _less_largest(shares.reshape(-1, shares.shape[2]))
        np.exp(shares, out=shares)
        shares /= shares @ np.ones((shares.shape[2], 1), np.float32)
        return np.asarray(shares.transpose(0, 2, 1) @ moments, np.float64)

    def gradients(self, sums: Floats) -> Floats:
        """The Fisher vector of the frames with these sums, for each frame."""
        count, first, second = sums[..., :1], sums[..., 1 : 1 + LLD_COUNT], sums[..., 1 + LLD_COUNT :]
        offsets = first - count * self.centres
        of_variances = (second - self.centres * (first + offsets)) / self.variances - count
        both = np.concatenate([offsets / np.sqrt(self.variances), of_variances / np.sqrt(2)], axis=2)
        return np.ravel(both / (count[0].sum() * np.sqrt(self.shares)[..., None]))


def mixture_arrays(mean: Floats, deviation: Floats, mixtures: Mixtures) -> Arrays:
    """As a model file holds them."""
    return dict(zip(_ARRAYS, (mean, deviation, mixtures.shares, mixtures.centres, mixtures.variances), strict=True))


@kernel
def moments_of(values: Floats, mean: Floats, deviation: Floats) -> Floats:
    """(n, 130) frames, standardised, as (2, n, moments)."""
    moments = np.empty((PARTS, len(values), _MOMENTS), np.float32)
    furthest, inverse = np.float32(_FURTHEST), np.float32(1) / deviation
    for part in range(PARTS):
        start, stop = part * LLD_COUNT, (part + 1) * LLD_COUNT
        offset, scale = mean[start:stop], inverse[start:stop]
        for frame in range(len(values)):
            raw, row = values[frame, start:stop], moments[part, frame]
            row[0] = 1
            for lld in range(LLD_COUNT):
                value = min(max((raw[lld] - offset[lld]) * scale[lld], -furthest), furthest)
                row[1 + lld], row[1 + LLD_COUNT + lld] = value, value * value
    return moments


@kernel
def _less_largest(rows: Floats) -> None:
    least = np.float32(_LEAST_LOG_SHARE)
    for row in rows:
        largest = row[0]
        for value in row:
            largest = max(largest, value)
        for at in range(len(row)):
            row[at] = max(row[at] - largest, least)


@dataclass(frozen=True, eq=False)
class FisherFeatures(RunningFeatures):
    """A row is the frame itself. `mean` and `deviation` are (130,)."""

    Settings = FisherSettings

    settings: FisherSettings
    mean: Floats
    deviation: Floats
    mixtures: Mixtures

    @classmethod
    def restore(cls, settings: FisherSettings, arrays: Arrays) -> FisherFeatures:
        mean, deviation, shares, centres, variances = (arrays[name] for name in _ARRAYS)
        if not mean.shape == deviation.shape == (PARTS * LLD_COUNT,) or shares.ndim != 2 or not shares.size:
            raise ValueError("its mixtures have the wrong shape")
        if not centres.shape == variances.shape == (PARTS, shares.shape[1], LLD_COUNT) or len(shares) != PARTS:
            raise ValueError("its mixtures have the wrong shape")
        if min(deviation.min(), shares.min(), variances.min()) <= 0:
            raise ValueError("a deviation or a share is not positive")
        return cls(
            settings, mean.astype(np.float32), deviation.astype(np.float32), Mixtures(shares, centres, variances)
        )

    @property
    def arrays(self) -> Arrays:
        return mixture_arrays(self.mean, self.deviation, self.mixtures)

    @property
    def size(self) -> int:
        return 2 * self.mixtures.centres.size

    @property
    def corpus_rms(self) -> float | None:
        return None if self.settings.front_end.level else float(self.mean[ENERGY])

    def encode(self, frames: Frames) -> Floats:
        return frames.values

    def sums(self, rows: Floats) -> Floats:
        return self.mixtures.sums(moments_of(np.ascontiguousarray(rows, np.float32), self.mean, self.deviation))

    def describe(self, rows: Floats) -> Floats:
        return self.mixtures.gradients(self.sums(rows))

    def describe_unordered(self, values: Floats) -> Floats:
        return self.describe(values)

    def window(self, capacity_frames: int) -> Window:
        return _SumWindow(self, capacity_frames)

    def tally(self) -> Tally:
        return _SumTally(self)


class _SumTally:
    def __init__(self, features: FisherFeatures) -> None:
        self._features = features
        self._sums: Floats = np.zeros((*features.mixtures.shares.shape, _MOMENTS))

    def push(self, rows: Floats) -> None:
        self._sums += self._features.sums(rows)

    def vector(self) -> Floats:
        return self._features.mixtures.gradients(self._sums)


class _SumWindow(_SumTally):
    """Rounding would add up over a shift, so the sums are made anew each time that the window has turned over."""

    def __init__(self, features: FisherFeatures, capacity_frames: int) -> None:
        super().__init__(features)
        self._ring = np.zeros((capacity_frames, PARTS * LLD_COUNT), np.float32)
        self._start = self._stop = self._dropped = 0

    def push(self, rows: Floats) -> None:
        rows = rows[-len(self._ring) :]
        self.evict(max(0, self._stop - self._start + len(rows) - len(self._ring)))
        self._ring[np.arange(self._stop, self._stop + len(rows)) % len(self._ring)] = rows
        self._stop += len(rows)
        super().push(rows)

    def evict(self, frames: int) -> None:
        self._start += frames
        self._drop(self._start - frames, self._start)

    def retract(self, frames: int) -> None:
        self._stop -= frames
        self._drop(self._stop, self._stop + frames)

    def _drop(self, start: int, stop: int) -> None:
        self._dropped += stop - start
        if self._dropped >= self._stop - self._start:
            self._sums, self._dropped = self._of(self._start, self._stop), 0
        elif stop > start:
            self._sums -= self._of(start, stop)

    def _of(self, start: int, stop: int) -> Floats:
        return self._features.sums(self._ring[np.arange(start, stop) % len(self._ring)])
