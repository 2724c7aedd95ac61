"""What is usual for one person, of any quantity: its mean, how well that is known, and how much it varies."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

_PRIOR_DAYS, _PRIOR_STRETCHES = 6, 12  # what is known of people in general counts as this many of the person's own
_WIDEST_DAYS = 1.3  # times the general variance; beyond that, a run of bad days would pass for variety
_STRANGE_DEVIATIONS = 3.0  # a day this far off is not learnt
_DROWSY_DEVIATIONS = 2.0  # nor one this far above, where above means drowsy
_RISE_ERRORS = 1.0  # nor may the mean ever rise further than this above an earlier estimate


@dataclass(frozen=True)
class Variation:
    """Variances. That of a mean over some seconds of speech is `per_second` over those seconds."""

    between_days: float
    per_second: float
    between_microphones: float


@dataclass(frozen=True)
class Stretch:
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

    def on_another_microphone(self) -> "Usual":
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
    accepted = list(rested)
    usual = _estimate(accepted, general, start)
    ceiling = float("inf")
    for day in filter(None, days):
        if usual:
            ceiling = min(ceiling, usual.mean + _RISE_ERRORS * usual.error**0.5) if high_is_drowsy else ceiling
            deviations = usual.deviations(*_pooled(day))
            if not -_STRANGE_DEVIATIONS < deviations < (_DROWSY_DEVIATIONS if high_is_drowsy else _STRANGE_DEVIATIONS):
                continue
        accepted += day
        usual = _estimate(accepted, general, start)
        assert usual is not None
        usual = replace(usual, mean=min(usual.mean, ceiling))
    return usual


def _pooled(stretches: Sequence[Stretch]) -> tuple[float, float]:
    """The mean, and the seconds."""
    seconds = [stretch.seconds for stretch in stretches]
    return fmean([stretch.value for stretch in stretches], seconds), sum(seconds)


def _estimate(stretches: Sequence[Stretch], general: Variation, start: Usual | None) -> Usual | None:
    by_day: dict[int, list[Stretch]] = defaultdict(list)
    for stretch in stretches:
        by_day[stretch.day].append(stretch)
    if not by_day:
        return start
    pooled = {day: _pooled(own) for day, own in by_day.items()}
    squares = sum(one.seconds * (one.value - pooled[one.day][0]) ** 2 for one in stretches)
    per_second = (_PRIOR_STRETCHES * general.per_second + squares) / (_PRIOR_STRETCHES + len(stretches) - len(by_day))

    means, seconds = zip(*pooled.values(), strict=True)
    spare, middle = len(means) - 1, fmean(means)
    squares = sum((mean - middle) ** 2 for mean in means) - spare * fmean(per_second / own for own in seconds)
    between = (_PRIOR_DAYS * general.between_days + max(squares, 0)) / (_PRIOR_DAYS + spare)
    between = min(between, _WIDEST_DAYS * general.between_days)

    weights = [1 / (between + per_second / own) for own in seconds]
    if start:
        means, weights = (*means, start.mean), [*weights, 1 / start.error]
    variation = replace(general, between_days=between, per_second=per_second)
    return Usual(fmean(means, weights), 1 / sum(weights), variation, len(by_day))
