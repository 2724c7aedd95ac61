"""What a report covers: shifts from the history, or a recording."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from monitor.personal.entries import checkins_of
from monitor.personal.profile import Profile
from monitor.shifts.log import Episode, Series, Span
from monitor.shifts.shift import DAY_SECONDS, Shift
from monitor.storage.history import History

_HABIT_SECONDS = 30 * DAY_SECONDS  # what a person tends to do is judged by at least so long


@dataclass(frozen=True)
class Review:
    """Times are seconds: since 1970 `on_clock`, and otherwise from the start of a recording.

    `spans` are those of the `shifts`, and finer where there is only one. `export` is the time of the CSV's readings.
    `lack` says why there is no shift.
    """

    title: str
    shifts: list[Shift]
    spans: list[Span]
    checkins: tuple[tuple[float, int], ...] = ()
    export: tuple[float, float] = (0.0, 0.0)
    on_clock: bool = True
    lack: str = "There are no readings."

    @property
    def start(self) -> float:
        return self.shifts[0].start

    @property
    def end(self) -> float:
        return self.shifts[-1].end

    @property
    def episodes(self) -> list[Episode]:
        return [episode for shift in self.shifts for episode in shift.episodes]

    def series(self) -> list[Series]:
        """Each that has readings. They mean different things, so they are never averaged."""
        return list(dict.fromkeys(one.series for shift in self.shifts for one in shift.totals if one.read_seconds))

    def limits(self, series: Series) -> tuple[float, float]:
        if limits := series[0].traits.limits:
            return limits
        own = [span for span in self.spans if span.series == series and span.read_seconds]
        low, high = min(one.low / one.read_seconds for one in own), max(one.high / one.read_seconds for one in own)
        return low, max(high, low + 1e-9)


def local(moment: float) -> datetime:
    return datetime.fromtimestamp(moment).astimezone()


def midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


def review(profile: Profile, last_day: date | None = None, days: int | None = None) -> Review:
    """The latest shift or, with either argument, the shifts that began in the `days` that end with `last_day`.

    That is by default the day on which the latest began. Call `History.catch_up` first.
    """
    history, lack = History(profile.name), "No shift yet. `sleepgauge` keeps one while you speak."
    latest = None if last_day else history.latest_shift()
    if latest and not days:
        shifts, title, export = [latest], f"{profile.name}, the latest shift", (latest.start, latest.end + 1)
    else:
        last = last_day or (local(latest.start).date() if latest else date.today())
        first = last - timedelta((days or 1) - 1)
        start, stop = midnight(first), midnight(last + timedelta(1))
        shifts, export = history.shifts(start, stop), (start, max(stop, latest.end + 1) if latest else stop)
        title = f"{profile.name}, {last}" if first == last else f"{profile.name}, {first} to {last}"
        if not shifts and not history.is_empty():
            lack = "No shift began in that time. A night shift counts for the day on which it began."
    spans = history.in_detail(shifts[0]) if len(shifts) == 1 else [span for one in shifts for span in one.spans]
    start, end = (shifts[0].start, shifts[-1].end) if shifts else export
    if days or last_day:
        start, end = min(start, export[0]), max(end, export[1])
    checkins = tuple(one for one in checkins_of(profile.entries(check_frames=False)) if start <= one[0] <= end + 1)
    return Review(title, shifts, spans, checkins, export, lack=lack)


def habit(profile: Profile, covered: Review) -> list[Shift]:
    """The review's shifts, and those of the month before its end."""
    if not covered.shifts:
        return []
    return History(profile.name).shifts(covered.end - _HABIT_SECONDS, covered.start) + covered.shifts


def as_json(shift: Shift) -> dict[str, Any]:
    """`mean` and `peak` are of the series that was read for longest, which `scale` and `calibrated` name."""

    def clock(moment: float) -> str:
        return local(moment).isoformat(timespec="seconds")

    total = shift.totals[0]
    return {
        "start": clock(shift.start),
        "end": clock(shift.end),
        "speech_seconds": round(shift.speech_seconds, 2),
        "mean": None if total.mean is None else round(total.mean, 4),
        "peak": total.peak,
        "alerts": len(shift.episodes),
        "alert_seconds": round(shift.alert_seconds, 2),
        "unread_seconds": {state: round(seconds, 2) for state, seconds in shift.unread_seconds.items()},
        "scale": total.scale,
        "calibrated": total.calibrated,
        "episodes": [
            {"start": clock(one.start), "seconds": round(one.seconds, 2), "peak": one.peak} for one in shift.episodes
        ],
    }
