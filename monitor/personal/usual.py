"""What is usual for one person, of any quantity: its mean, how well that is known, and how much it varies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

_PRIOR_DAYS, _PRIOR_STRETCHES = 6, 12  # what is known of people in general counts as this many of the person's own
_WIDEST_DAYS = 1.3  # times the general variance; beyond that, a run of bad days would pass for variety
_STRANGE_DEVIATIONS = 3.0  # a day this far off is not learnt
_DROWSY_DEVIATIONS = 2.0  # nor one this far above, where above means drowsy
_RISE_ERRORS = 1.0  # nor may the mean ever rise further than this above an earlier estimate

type _Sums = tuple[int, float, float, float]


@dataclass(frozen=True)
class Variation:
    """Variances. That of a mean over some seconds of speech is `per_second` over those seconds."""

    between_days: float
    per_second: float
    between_microphones: float


class Stretch(NamedTuple):
    """The quantity over some seconds of speech. Stretches with one `day` share that day's offset."""

    day: int
    seconds: float
    value: float


@dataclass(frozen=True)
class Usual:
    """`error` is the variance of `mean`."""

    mean: float
    error: float
    variation: Variation
    days: int

    @property
    def day_variance(self) -> float:
        """Of a new day's mean around `mean`, however much speech it has."""
        return self.error + self.variation.between_days

    def deviations(self, value: float, seconds: float) -> float:
        """How far above the usual a new day's value lies."""
        return float((value - self.mean) / (self.day_variance + self.variation.per_second / seconds) ** 0.5)

    def on_another_microphone(self) -> Usual:
        return replace(self, error=self.error + self.variation.between_microphones)


def learn_usual(
    rested: Sequence[Stretch],
    days: Sequence[Sequence[Stretch]],
    general: Variation,
    start: Usual | None = None,
    *,
    high_is_drowsy: bool = False,
) -> Usual | None:
    """From speech that is known to be `rested`, and then from `days` of ordinary use, in their order.

    `start` is what is known from elsewhere. None if there is nothing to go by.
    """
    accepted: dict[int, _Sums] = {}
    _add(accepted, rested)
    usual = _estimate(accepted, general, start)
    ceiling = float("inf")
    for day in filter(None, days):
        if usual:
            ceiling = min(ceiling, usual.mean + _RISE_ERRORS * usual.error**0.5) if high_is_drowsy else ceiling
            seconds = sum(stretch.seconds for stretch in day)
            deviations = usual.deviations(sum(stretch.seconds * stretch.value for stretch in day) / seconds, seconds)
            if not -_STRANGE_DEVIATIONS < deviations < (_DROWSY_DEVIATIONS if high_is_drowsy else _STRANGE_DEVIATIONS):
                continue
        _add(accepted, day)
        usual = _estimate(accepted, general, start)
        assert usual is not None
        usual = replace(usual, mean=ceiling) if usual.mean > ceiling else usual
    return usual


def _add(days: dict[int, _Sums], stretches: Sequence[Stretch]) -> None:
    """Each day's count, seconds, mean, and sum of squares about that mean, by Welford's rule."""
    for day, seconds, value in stretches:
        count, total, mean, squares = days.get(day, (0, 0.0, 0.0, 0.0))
        moved = mean + (value - mean) * seconds / (total + seconds)
        days[day] = count + 1, total + seconds, moved, squares + seconds * (value - mean) * (value - moved)


def _estimate(days: dict[int, _Sums], general: Variation, start: Usual | None) -> Usual | None:
    if not days:
        return start
    counts, seconds, means, within = zip(*days.values(), strict=True)
    per_second = (_PRIOR_STRETCHES * general.per_second + sum(within)) / (_PRIOR_STRETCHES + sum(counts) - len(days))

    spare, middle, noises = len(days) - 1, sum(means) / len(days), [per_second / own for own in seconds]
    squares = math.dist(means, [middle] * len(days)) ** 2 - spare * sum(noises) / len(days)
    between = (_PRIOR_DAYS * general.between_days + max(squares, 0)) / (_PRIOR_DAYS + spare)
    between = min(between, _WIDEST_DAYS * general.between_days)

    weights = [1 / (between + noise) for noise in noises]
    if start:
        means, weights = (*means, start.mean), [*weights, 1 / start.error]
    variation = Variation(between, per_second, general.between_microphones)
    return Usual(fmean(means, weights), 1 / sum(weights), variation, len(days))
