"""A personal KSS model from check-ins, and the test that it must pass. docs/personal.md gives the reasons."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from monitor.model.model import HeldOut
from monitor.model.scales import POINTS_PER_STEP
from monitor.units import Floats, Ints

MIN_CHECKINS, MIN_DAYS = 8, 4
AWAKE_KSS, SLEEPY_KSS = 4, 7
_LONGEST_DAY_HOURS = 20
# The prior, in KSS steps, against a rating noise of one step.
_SLOPE = 1 / POINTS_PER_STEP  # the starter's own
_SLOPE_DEVIATION = 0.06
_WORD_DEVIATION = 0.5  # of everything in the bags that the starter does not hear
_CLOCK_SHARPNESS = 1.0  # times of day are alike within about four hours
_RAMP_HOURS = 4.0
_ERROR_SHARE = 0.88  # the held-out error must be under this share of each rival's
# What else may tie ratings together, as variances against their noise: the day, a drift, the clock.
_RIVALS = tuple(product((0, 1, 5, 30), (0, 0.2, 1.5, 15), (0, 1, 10)))
_PLAUSIBLE = 1.0  # rivals within this log likelihood of the best must all be beaten
_MIN_Z = 3.0  # one-sided p of 0.001, since the test is repeated after every check-in


@dataclass(frozen=True, eq=False)
class Checkins:
    """In order of time. `hours` count from any origin, `clock_hours` are local times of day."""

    hours: Floats
    clock_hours: Floats
    ratings: Floats
    values: Floats  # the starter's, less the baseline
    bags: Floats  # likewise
    word_shares: Floats  # the mean bag


@dataclass(frozen=True, eq=False)
class PersonalFit:
    """KSS is `slope * value + bag @ weights + bias`. `missing` says why it may not be shown, if so."""

    missing: str | None
    held_out: HeldOut | None = None
    slope: float = 0.0
    weights: Floats | float = 0.0
    bias: float = 0.0


def waking_days(hours: Floats) -> Ints:
    """A day's number for each time. Cuts at the longest gaps, until no day lasts over 20 hours."""
    starts, spans = np.zeros(len(hours), int), [(0, len(hours))] if len(hours) else []
    while spans:
        first, stop = spans.pop()
        if hours[stop - 1] - hours[first] > _LONGEST_DAY_HOURS:
            cut = first + 1 + int(np.diff(hours[first:stop]).argmax())
            starts[cut] = 1
            spans += [(first, cut), (cut, stop)]
    return np.cumsum(starts)


def judge(checkins: Checkins) -> PersonalFit:
    """Fit, and validate by leaving out each waking day in turn."""
    ratings, days = checkins.ratings, waking_days(checkins.hours)
    if missing := _too_few(ratings, days):
        return PersonalFit(missing)
    values = checkins.values - checkins.values.mean()
    usual = checkins.bags.mean(axis=0)
    shares = np.abs(checkins.word_shares)
    word_scale = 1 / np.sqrt(shares + shares.mean())  # counts vary with their square root
    words = (checkins.bags - usual) * word_scale
    size = _WORD_DEVIATION / np.sqrt(np.square(words).sum(axis=1).mean() + 1e-30)
    kernel = _SLOPE_DEVIATION**2 * np.outer(values, values) + size**2 * (words @ words.T)
    clock = _clock_kernel(checkins.clock_hours)

    level, heard = _leave_days_out(kernel, ratings - _SLOPE * values, days)
    heard = heard + _SLOPE * values
    error = _error(ratings, level + heard)
    of_mean, *of_clock = (_error(ratings, sum(_leave_days_out(k * clock, ratings, days))) for k in (0, 1, 8))
    if error >= _ERROR_SHARE * of_mean:
        missing = "your voice does not yet predict your ratings better than their mean"
    elif error >= _ERROR_SHARE * min(of_clock):
        missing = "the time of day predicts your ratings as well as your voice does"
    elif _evidence(ratings, heard, checkins.hours, days, clock) < _MIN_Z:
        missing = "the link between your voice and your ratings could still be chance"
    dual, mean = _fit(kernel, ratings - _SLOPE * values)
    slope, weights = _SLOPE + _SLOPE_DEVIATION**2 * values @ dual, size**2 * word_scale * (dual @ words)
    bias = mean - slope * checkins.values.mean() - usual @ weights
    return PersonalFit(missing, HeldOut(error, of_mean, missing is None), float(slope), weights, float(bias))


def progress(hours: Floats, ratings: Floats) -> str:
    """How far check-ins that have not yet earned a KSS gauge have come, in at most 34 characters."""
    count, days = len(ratings), len(set(waking_days(hours)))
    if count < MIN_CHECKINS or days < MIN_DAYS:
        return f"{min(count, MIN_CHECKINS)} of {MIN_CHECKINS} check-ins, {min(days, MIN_DAYS)} of {MIN_DAYS} days"
    if ratings.max() < SLEEPY_KSS or ratings.min() > AWAKE_KSS:
        return f"{count} check-ins, none yet {'sleepy' if ratings.max() < SLEEPY_KSS else 'awake'}"
    return f"{count} check-ins, no clear link yet"


def _too_few(ratings: Floats, days: Ints) -> str | None:
    if not len(ratings):
        return "no check-in yet"
    if ratings.max() < SLEEPY_KSS:
        return f"no check-in yet when you felt sleepy ({SLEEPY_KSS} or more)"
    if ratings.min() > AWAKE_KSS:
        return f"no check-in yet when you felt awake ({AWAKE_KSS} or less)"
    if len(ratings) < MIN_CHECKINS or days[-1] + 1 < MIN_DAYS:
        return (
            f"a first test needs {MIN_CHECKINS} check-ins over {MIN_DAYS} days; "
            f"you have {len(ratings)} over {days[-1] + 1}"
        )
    return None


def _clock_kernel(clock_hours: Floats) -> Floats:
    """A smooth daily rhythm, plus a ramp from the end of the longest stretch of the day without check-ins."""
    rhythm = np.exp((np.cos((clock_hours[:, None] - clock_hours) * np.pi / 12) - 1) * _CLOCK_SHARPNESS)
    ordered = np.sort(clock_hours)
    awake = (clock_hours - ordered[np.diff(ordered, prepend=ordered[-1] - 24).argmax()]) % 24
    awake = (awake - awake.mean()) / _RAMP_HOURS
    return np.asarray(rhythm + np.outer(awake, awake))


def _error(ratings: Floats, predicted: Floats | int) -> float:
    return float(np.sqrt(np.mean((ratings - np.clip(predicted, 1, 9)) ** 2)))


def _fit(kernel: Floats, targets: Floats) -> tuple[Floats, float]:
    """Kernel ridge regression with a free mean."""
    solved = np.linalg.solve(kernel + np.eye(len(targets)), np.stack([targets, np.ones(len(targets))], axis=1))
    mean = solved[:, 0].sum() / solved[:, 1].sum()
    return solved[:, 0] - mean * solved[:, 1], float(mean)


def _leave_days_out(kernel: Floats, targets: Floats, days: Ints) -> tuple[Floats, Floats]:
    """Held-out predictions in two parts: the fitted mean, and what the kernel adds."""
    level, added = np.empty(len(days)), np.empty(len(days))
    for day in range(days[-1] + 1):
        out = days == day
        dual, level[out] = _fit(kernel[~out][:, ~out], targets[~out])
        added[out] = kernel[out][:, ~out] @ dual
    return level, added


def _evidence(ratings: Floats, heard: Floats, hours: Floats, days: Ints, clock: Floats) -> float:
    """The z of the correlation of ratings and held-out predictions, after the rival explanations."""
    count = len(ratings)
    age = (hours - hours[0]) / 24
    same_day, drift = days[:, None] == days, np.minimum(age[:, None], age)
    found = []
    for by_day, by_drift, by_clock in _RIVALS:
        root = np.linalg.cholesky(np.eye(count) + by_day * same_day + by_drift * drift + by_clock * clock)
        ones, x, y = np.linalg.solve(root, np.stack([np.ones(count), heard, ratings], axis=1)).T
        x, y = (z - ones * (ones @ z) / (ones @ ones) for z in (x, y))
        correlation = float(np.clip(x @ y / np.sqrt((x @ x) * (y @ y) + 1e-30), -0.9999, 0.9999))
        misfit = (count - 1) * np.log((y @ y) * (1 - correlation**2) + 1e-30) + np.log(ones @ ones)
        found.append((-misfit / 2 - np.log(root.diagonal()).sum(), correlation))
    best = max(likelihood for likelihood, _ in found)
    weakest = min(correlation for likelihood, correlation in found if likelihood > best - _PLAUSIBLE)
    return float(np.arctanh(weakest) * np.sqrt(count - 3))
