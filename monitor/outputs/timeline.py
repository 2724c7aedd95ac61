"""What a report shows: stretches of readings on a clock, whether from the history or from a recording."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta

from monitor.model.scales import Scale
from monitor.outputs.trend import minutes
from monitor.personal.profile import Profile
from monitor.storage.history import QUARTER_SECONDS, History, Stretch
from monitor.stream.alarm import ABSENCE_SECONDS
from monitor.stream.reading import Reading
from monitor.stream.run import Listener, Run

_DAYS_BY_MINUTE = 2
_DAYS_BY_QUARTER = 14
_MAX_RECORDING_STRETCHES = 2000
_TICK_STEPS_SECONDS = (5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 86_400)


@dataclass
class Timeline:
    """Times are seconds: since 1970 for the history, from the start for a recording."""

    title: str
    start: float
    stop: float
    step: float  # the length of a stretch
    stretches: list[Stretch] = field(default_factory=list)
    hours: list[Stretch] = field(default_factory=list)  # `start` is the local hour of day
    checkins: list[tuple[float, int]] = field(default_factory=list)
    on_clock: bool = True

    def series(self) -> list[tuple[Scale, bool]]:
        """Each (scale, calibrated) that occurs. They mean different things, so they are never averaged."""
        return list(dict.fromkeys((stretch.scale, stretch.calibrated) for stretch in self.stretches))

    def of(self, series: tuple[Scale, bool], *, hours: bool = False) -> list[Stretch]:
        return [one for one in (self.hours if hours else self.stretches) if (one.scale, one.calibrated) == series]

    def limits(self, series: tuple[Scale, bool]) -> tuple[float, float]:
        own = self.of(series)
        low, high = min(one.low / one.count for one in own), max(one.high / one.count for one in own)
        return series[0].traits.limits or (low, max(high, low + 1e-9))

    def alerts(self) -> list[float]:
        """When each episode starts, to the nearest stretch. A time without readings does not end one, unless long."""
        starts: list[float] = []
        before: Stretch | None = None
        for one in self.stretches:
            goes_on = before and before.alert and one.start - before.start <= ABSENCE_SECONDS + self.step
            if one.alert and not goes_on:
                starts.append(one.start)
            before = one
        return starts

    def label(self, moment: float) -> str:
        if not self.on_clock:
            return minutes(moment)
        return local(moment).strftime("%Y-%m-%d" if self.step >= 86_400 else "%Y-%m-%d %H:%M %Z")

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """Round moments of local time, placed in true time, so that a day may have 23 or 25 hours."""
        span = self.stop - self.start
        if not self.on_clock:
            step = next((step for step in _TICK_STEPS_SECONDS if span / step <= most), span / most)
            return [(at * step, minutes(at * step)) for at in range(int(span / step) + 1)]
        if span > 1.1 * _DAYS_BY_MINUTE * 86_400:
            first, days = local(self.start).date(), round(span / 86_400)
            dates = [first + timedelta(day) for day in range(0, days, -(-days // most))]
            return [(midnight(day), day.strftime("%b %d")) for day in dates]
        every = next(hours for hours in (2, 3, 4, 6, 12, 24, 48) if span / 3600 / hours <= most + 1 or hours == 48)
        moments = ((at, local(at)) for at in range(int(self.start), int(self.stop), QUARTER_SECONDS))
        return [(at, f"{when:%H:%M}") for at, when in moments if not when.minute and not when.hour % every]


def series_name(series: tuple[Scale, bool]) -> str:
    scale, calibrated = series
    return scale.traits.title.format(usual="you when rested" if calibrated else "neutral speech")


def local(moment: float) -> datetime:
    return datetime.fromtimestamp(moment).astimezone()


def midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


def _merge(stretches: Iterable[Stretch], place: Callable[[float], float]) -> list[Stretch]:
    groups: dict[tuple[float, Scale, bool], list[Stretch]] = defaultdict(list)
    for one in stretches:
        groups[place(one.start), one.scale, one.calibrated].append(one)
    figures = ("count", "value", "low", "high", "alert")
    return [
        Stretch(*key, *(sum(getattr(one, name) for one in group) for name in figures))
        for key, group in sorted(groups.items())
    ]


def from_history(profile: Profile, last_day: date, days: int) -> Timeline:
    """The `days` local days that end with `last_day`."""
    first_day = last_day - timedelta(days - 1)
    start, stop = midnight(first_day), midnight(last_day + timedelta(1))
    history = History(profile.name)
    stretches = history.stretches(start, stop, by_minute=days <= _DAYS_BY_MINUTE)
    clock = {one.start: datetime.fromtimestamp(one.start) for one in stretches}
    hours = _merge(stretches, lambda moment: clock[moment].hour)
    step = 60 if days <= _DAYS_BY_MINUTE else QUARTER_SECONDS if days <= _DAYS_BY_QUARTER else 86_400
    if days > _DAYS_BY_QUARTER:
        midnights = {day: midnight(day) for day in {when.date() for when in clock.values()}}
        stretches = _merge(stretches, lambda moment: midnights[clock[moment].date()])
    rated = ((entry.time.timestamp(), entry.kss) for entry in profile.entries(check_frames=False))
    checkins = [(moment, kss) for moment, kss in rated if kss and start <= moment < stop]
    title = f"{profile.name}, {last_day}" if days == 1 else f"{profile.name}, {first_day} to {last_day}"
    return Timeline(title, start, stop, step, stretches, hours, checkins)


def history_rows(profile: Profile, timeline: Timeline) -> Iterator[tuple[object, ...]]:
    """A header and every reading, with local times that carry their offset."""
    yield "time", "scale", "calibrated", "value", "low", "high", "speech", "alert"
    for moment, *rest in History(profile.name).readings(timeline.start, timeline.stop):
        yield local(moment).isoformat(timespec="milliseconds"), *rest


class TimelineKeeper(Listener):
    """Adds a recording's readings to a timeline. Stretches double in length as needed, which bounds the memory."""

    def __init__(self, title: str, hop_seconds: float) -> None:
        self.timeline = Timeline(title, 0, hop_seconds, hop_seconds, on_clock=False)

    def on_reading(self, run: Run, reading: Reading) -> None:
        timeline, calibrated = self.timeline, reading.calibrated
        timeline.stop = reading.time
        if reading.value is None or reading.low is None or reading.high is None:
            return
        figures = reading.value, reading.low, reading.high, reading.alert
        timeline.stretches.append(Stretch(reading.time, reading.scale, calibrated, 1, *figures))
        if len(timeline.stretches) > 2 * _MAX_RECORDING_STRETCHES:
            step = timeline.step = max(timeline.step, reading.time / _MAX_RECORDING_STRETCHES)
            timeline.stretches = _merge(timeline.stretches, lambda moment: moment // step * step)
