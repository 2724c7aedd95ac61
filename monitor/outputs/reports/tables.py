"""The words, figures and times that the terminal's report and the page share."""

import time
from collections.abc import Iterator
from datetime import timedelta

from monitor.outputs.trend import minutes
from monitor.outputs.wording import KSS_STEPS, STATE_NAMES, duration
from monitor.shifts.log import Series
from monitor.shifts.review import Review, local, midnight
from monitor.shifts.shift import DAY_SECONDS, Shift
from monitor.storage.history import History
from monitor.storage.history_rows import QUARTER_SECONDS

SHIFT_HEADER = ("Began", "Length", "Speech", "Mean", "Peak", "Alerts", "In alert", "Not read")
_TICK_SECONDS = (5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200)


def series_name(series: Series) -> str:
    scale, calibrated = series
    return scale.traits.title.format(usual="you when rested" if calibrated else "neutral speech")


def when(review: Review, moment: float) -> str:
    if not review.on_clock:
        return minutes(moment)
    needs_year = review.shifts and time.time() - review.start > 300 * DAY_SECONDS
    return local(moment).strftime("%Y-%m-%d %H:%M" if needs_year else "%a %d %b %H:%M")


def shift_row(review: Review, shift: Shift) -> tuple[str, ...]:
    """Under `SHIFT_HEADER`. A star marks the voice scale without a baseline, where 50 means something else."""
    total = shift.totals[0]
    mean = peak = "-"
    if total.mean is not None and total.peak is not None:
        star = "*" if lacks_baseline(shift) else ""
        mean, peak = f"{total.scale.traits.unit}{total.scale.number(total.mean)}{star}", total.scale.number(total.peak)
    causes = (f"{STATE_NAMES.get(state, state)} {duration(seconds)}" for state, seconds in shift.unread_seconds.items())
    lengths = duration(shift.end - shift.start), duration(shift.speech_seconds)
    alerts = str(len(shift.episodes)), duration(shift.alert_seconds) if shift.episodes else "-"
    return when(review, shift.start), *lengths, mean, peak, *alerts, ", ".join(causes) or "-"


def lacks_baseline(shift: Shift) -> bool:
    scale, calibrated = shift.series
    return scale.traits.is_relative and not calibrated and shift.totals[0].mean is not None


def footnotes(review: Review) -> list[str]:
    notes = []
    if len(review.shifts) > 1:
        speech = duration(sum(shift.speech_seconds for shift in review.shifts))
        alerted = duration(sum(shift.alert_seconds for shift in review.shifts))
        notes.append(f"{len(review.shifts)} shifts. Speech: {speech}. Alerts: {len(review.episodes)}, for {alerted}.")
    if any(map(lacks_baseline, review.shifts)):
        notes.append("* Without a baseline: 50 is neutral speech, and alerts were off.")
    return notes


def events(review: Review) -> list[tuple[str, str]]:
    """Each alert with its length and peak, and each check-in, in order."""
    found = [
        (one.start, f"alert for {duration(one.seconds)}, peak {one.scale.traits.unit}{one.scale.number(one.peak)}")
        for one in review.episodes
    ]
    found += [(moment, f"check-in, KSS {kss}: {KSS_STEPS[kss - 1]}") for moment, kss in review.checkins]
    return [(when(review, moment), text) for moment, text in sorted(found)]


def ticks(review: Review, most: int) -> list[tuple[float, str]]:
    """Round moments of local time, placed in true time, so that a night may have an hour more or less."""
    start, end = review.start, review.end
    step = next((step for step in _TICK_SECONDS if (end - start) / step <= most), None)
    if not review.on_clock:
        length = step or (end - start) / most
        return [(at * length, minutes(at * length)) for at in range(int(end / length) + 1)]
    if step is None:
        first, days = local(start).date() + timedelta(1), int((end - start) / DAY_SECONDS) + 1
        dates = [first + timedelta(day) for day in range(0, days, -(-days // most))]
        return [(midnight(day), f"{day:%d %b}") for day in dates if midnight(day) <= end]
    grain = min(step, QUARTER_SECONDS)
    moments = ((at, local(at)) for at in range(-int(-start // grain) * grain, int(end) + 1, grain))
    form = "%H:%M" if step >= 60 else "%H:%M:%S"
    return [(at, f"{t:{form}}") for at, t in moments if not (3600 * t.hour + 60 * t.minute + t.second) % step]


def history_rows(history: History, review: Review) -> Iterator[tuple[object, ...]]:
    """A header and every reading, with local times that carry their offset."""
    yield "time", "scale", "calibrated", "value", "low", "high", "speech", "alert"
    for moment, *rest in history.readings(*review.export):
        yield local(moment).isoformat(timespec="milliseconds"), *rest
