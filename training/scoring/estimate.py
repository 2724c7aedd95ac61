"""A score with its bootstrap interval, and the difference of two."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from monitor.units import Floats

RESAMPLES = 1000
_CELLS = 2**20  # of weights at a time


@dataclass(frozen=True, eq=False)
class Estimate:
    """`metric` takes (draws, clips) weights. Draws are of speakers if there are two or more, and else of clips.

    They are the same for the same speakers, so the difference of two estimates is a paired one.
    """

    metric: Callable[[Floats], Floats]
    speakers: NDArray[np.str_]
    resamples: int = RESAMPLES

    @cached_property
    def value(self) -> float:
        return float(self.metric(np.ones((1, len(self.speakers))))[0])

    @cached_property
    def draws(self) -> Floats:
        names, unit = np.unique(self.speakers, return_inverse=True)
        count, unit = (len(names), unit) if len(names) > 1 else (len(unit), np.arange(len(unit)))
        if np.isnan(self.value):
            return np.full(self.resamples, np.nan)
        rng, step = np.random.default_rng(0), max(1, _CELLS // len(unit))
        sizes = (min(step, self.resamples - start) for start in range(0, self.resamples, step))
        times = (rng.multinomial(count, np.full(count, 1 / count), size).astype(float) for size in sizes)
        return np.concatenate([self.metric(own[:, unit]) for own in times])

    @property
    def interval(self) -> tuple[float, float]:
        """It holds 95% of the draws."""
        if np.isnan(self.draws).all():
            return np.nan, np.nan
        low, high = np.nanpercentile(self.draws, [2.5, 97.5])
        return float(low), float(high)

    @property
    def rank(self) -> float:
        return float(np.nan_to_num(self.value, nan=-1))

    def __sub__(self, other: Estimate) -> Estimate:
        return _Difference(
            lambda weights: self.metric(weights) - other.metric(weights), self.speakers, self.resamples, (self, other)
        )


@dataclass(frozen=True, eq=False)
class _Difference(Estimate):
    pair: tuple[Estimate, ...] = ()

    @cached_property
    def draws(self) -> Floats:
        return np.asarray(self.pair[0].draws - self.pair[1].draws)
