"""The figures of a review's page."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from monitor.model.scales import NEUTRAL_VOICE, RATING_RANGE, Scale
from monitor.outputs.drawing import Limits
from monitor.outputs.page import BLUE, GREY, RED
from monitor.outputs.reports import tables
from monitor.shifts.log import Series, Span, merged
from monitor.shifts.review import Review
from monitor.shifts.shift import Shift
from monitor.units import Floats

_AMBER = "#e0a020"
_MOST_POINTS = 400  # of a line; a page shows no more
FEW_SHIFTS = 14  # of more, each is a dot


def draw_timeline(axes: Axes, review: Review, series: Series) -> None:
    limits = review.limits(series)
    if len(review.shifts) > FEW_SHIFTS:
        _draw_shifts(axes, review.shifts, series)
    else:
        _draw_spans(axes, review, series)
    _mark_middle(axes, series, limits)
    axes.set(xlim=(review.start, review.end), xlabel="local time" if review.on_clock else "time")
    ticks = tables.ticks(review, 7)
    axes.set_xticks([moment for moment, _ in ticks], [text for _, text in ticks])
    if checkins := [one for one in review.checkins if review.start <= one[0] <= review.end + 1]:
        rated = axes if series[0] is Scale.KSS else axes.twinx()
        moments, ratings = zip(*checkins, strict=True)
        rated.plot(moments, ratings, "o", color="black", markersize=4, clip_on=False, label="your rating")
        rated.set(ylim=RATING_RANGE, ylabel="KSS" if rated is axes else "your rating (KSS)")


def hourly_means(
    shifts: Sequence[Shift], series: Series, hour_of: Callable[[Shift, Span], int]
) -> dict[int, list[float]]:
    """For each hour, the mean that each shift had in it."""
    found: dict[int, list[float]] = {}
    for shift in shifts:
        for (hour, own_series), span in merged(shift.spans, partial(hour_of, shift)).items():
            if own_series == series and span.mean is not None:
                found.setdefault(int(hour), []).append(span.mean)
    return dict(sorted(found.items()))


def draw_hours(axes: Axes, means: dict[int, list[float]], series: Series, limits: Limits, label: str) -> None:
    """The mean of the shifts in each hour, and the range of the middle half of them."""
    hours = np.array(list(means)) + 0.5
    low, high = np.transpose([np.percentile(values, (25, 75)) for values in means.values()])
    axes.bar(hours, high - low, 0.7, low, color=BLUE, alpha=0.25, label="the middle half of shifts")
    axes.plot(hours, [np.mean(values) for values in means.values()], "o", color=BLUE, label="mean")
    _mark_middle(axes, series, limits)
    axes.set(xlim=(0, hours[-1] + 0.5), xlabel=label, ylabel="reading")
    axes.locator_params("x", integer=True)


def draw_ratings(axes: Axes, readings: Floats, ratings: Floats) -> None:
    axes.plot(ratings, readings, "o", color=BLUE, alpha=0.6, clip_on=False)
    _mark_middle(axes, (Scale.VOICE, True), (0.0, 100.0))
    axes.set(xlim=(0.5, 9.5), xticks=range(1, 10), xlabel="your rating: 1 is extremely awake, 9 is fighting sleep")
    axes.set_ylabel("how drowsy you sounded")


def _mark_middle(axes: Axes, series: Series, limits: Limits) -> None:
    axes.set_ylim(limits)
    if (middle := series[0].traits.middle) is not None:
        axes.axhline(middle, color=GREY, linewidth=0.8, linestyle="--")
        axes.set_yticks(np.linspace(*limits, 5))
    if middle == NEUTRAL_VOICE:
        text = "50: you when rested" if series[1] else "50: neutral speech"
        axes.annotate(text, (0.01, 0.03), xycoords="axes fraction", color=GREY, fontsize="small")


def _draw_shifts(axes: Axes, shifts: Sequence[Shift], series: Series) -> None:
    totals = [(shift, one) for shift in shifts for one in shift.totals if one.series == series and one.read_seconds]
    times = [shift.start for shift, _ in totals]
    axes.plot(times, [one.mean or 0 for _, one in totals], "o", color=BLUE, markersize=3, label="a shift's mean")
    axes.plot(times, [one.peak or 0 for _, one in totals], "_", color=GREY, markersize=4, label="its peak")
    if alerted := [shift.start for shift, _ in totals if shift.episodes]:
        top = axes.get_xaxis_transform()
        axes.plot(
            alerted, [1] * len(alerted), "v", color=RED, markersize=4, transform=top, clip_on=False, label="alert"
        )


def _draw_spans(axes: Axes, review: Review, series: Series) -> None:
    step = (review.end - review.start) / _MOST_POINTS
    spans = list(merged(review.spans, lambda span: span.start // step).values())
    points: list[tuple[float, ...]] = []
    for span in (span for span in spans if span.series == series and span.read_seconds):
        if points and span.start - points[-1][0] > max(step, 1):  # nothing is drawn across a time without readings
            points.append((np.nan,) * 4)
        figures = [total / span.read_seconds for total in (span.value, span.low, span.high)]
        points += [(span.start, *figures), (span.end, *figures)]
    times, values, lows, highs = np.reshape(points, (-1, 4)).T
    axes.fill_between(times, lows, highs, color=BLUE, alpha=0.2, linewidth=0, label="90% band")
    axes.plot(times, values, color=BLUE, linewidth=1.2, label="reading")
    unread = [(one.start, one.end - one.start) for one in spans if sum(one.unread_seconds.values()) > one.read_seconds]
    alerts = [(one.start, max(one.seconds, step)) for one in review.episodes]
    for stretches, bottom, paint, name in ((alerts, 0.95, RED, "alert"), (unread, 0.9, _AMBER, "not read")):
        if stretches:
            across = axes.get_xaxis_transform()
            axes.broken_barh(stretches, (bottom, 0.05), transform=across, color=paint, linewidth=0, label=name)
