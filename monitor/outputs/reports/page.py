"""A review as an HTML page."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from statistics import fmean

import numpy as np

from monitor.outputs.page import Page, figure
from monitor.outputs.reports import figures, tables
from monitor.shifts.log import Series
from monitor.shifts.review import Review
from monitor.shifts.shift import Shift

_CAUTION = (
    "This is no safety or medical device. The voice scale was learnt from acted speech and has not been "
    "validated on real sleepiness; boredom and sadness raise it too."
)
_WIDTH_INCHES = 6.8  # so that a phone, which shrinks it, can still be read
_LEAST_SHIFTS = 3  # that reached an hour, before anything is said of it
_LEAST_CHECKINS = 8  # for a correlation


def write_report(
    review: Review, path: Path, *, habit: Sequence[Shift] = (), rated: Sequence[tuple[float, int]] = ()
) -> None:
    """`habit` has the shifts that show what the person tends to do, and `rated` each check-in's reading and rating."""
    page = Page(f"sleepgauge: {review.title}")
    page.paragraph(_CAUTION)
    rows = [tables.shift_row(review, shift) for shift in review.shifts]
    if 0 < len(rows) <= figures.FEW_SHIFTS:
        page.table(tables.SHIFT_HEADER, rows, as_cards=True)
    for text in tables.footnotes(review) if review.shifts else [review.lack]:
        page.paragraph(text)
    for series in review.series():
        page.heading(tables.series_name(series))
        with figure(_WIDTH_INCHES, 3) as drawing:
            figures.draw_timeline(drawing.subplots(), review, series)
            drawing.legend(loc="outside upper right", ncols=5, frameon=False, columnspacing=1, handlelength=1.2)
            page.add(drawing)
    if habit and (read := [shift for shift in review.shifts if shift.totals[0].read_seconds]):
        _add_habit(page, habit, read[-1].series, review.limits(read[-1].series))
    if review.on_clock:
        _add_ratings(page, rated)
    if len(rows) > figures.FEW_SHIFTS:
        page.heading("Shifts")
        page.table(tables.SHIFT_HEADER, rows, as_cards=True)
    if events := tables.events(review):
        page.heading("Alerts and check-ins")
        page.table(("When", "What"), events)
    page.save(path, private=True)


def _add_habit(page: Page, shifts: Sequence[Shift], series: Series, limits: tuple[float, float]) -> None:
    into_shift = figures.hourly_means(shifts, series, lambda shift, span: int((span.start - shift.start) // 3600))
    of_day = figures.hourly_means(shifts, series, lambda _, span: datetime.fromtimestamp(span.start).hour)
    page.heading("When in a shift you fade")
    count = sum(any(one.series == series and one.read_seconds for one in shift.totals) for shift in shifts)
    common = {hour: fmean(means) for hour, means in into_shift.items() if len(means) >= _LEAST_SHIFTS}
    if len(common) < 2:
        page.paragraph(f"A pattern needs {_LEAST_SHIFTS} shifts of over an hour. Shifts so far: {count}.")
    else:
        first, highest, number = min(common), max(common, key=common.__getitem__), series[0].number
        page.paragraph(
            f"Over {count} recent shifts, readings were highest {highest} to {highest + 1} hours in, at "
            f"{number(common[highest])}"
            + ("." if highest == first else f", against {number(common[first])} at the start.")
        )
    for means, label in ((into_shift, "hours into the shift"), (of_day, "hour of day")):
        with figure(_WIDTH_INCHES, 2.4) as drawing:
            axes = drawing.subplots()
            figures.draw_hours(axes, means, series, limits, label)
            if means is of_day:
                axes.set(xlim=(0, 24), xticks=range(0, 25, 3))
            else:
                drawing.legend(loc="outside upper right", ncols=2, frameon=False)
            page.add(drawing)


def _add_ratings(page: Page, rated: Sequence[tuple[float, int]]) -> None:
    page.heading("Does it work for you?")
    if not rated:
        page.paragraph("Check in now and then (k in the gauge), and your ratings will stand here against your voice.")
        return
    readings, ratings = np.transpose(rated)
    text = (
        "Each dot is a check-in, read without knowing your rating. If the gauge works for you, they rise to the right."
    )
    if len(rated) >= _LEAST_CHECKINS and np.ptp(readings) and np.ptp(ratings):
        text += f" Over these {len(rated)} the correlation is {np.corrcoef(readings, ratings)[0, 1]:.2f}"
        text += f"; chance alone gives up to about {2 / len(rated) ** 0.5:.2f}."
    page.paragraph(text)
    with figure(_WIDTH_INCHES, 3) as drawing:
        figures.draw_ratings(drawing.subplots(), readings.clip(0, 100), ratings)
        page.add(drawing)
