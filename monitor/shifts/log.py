"""Sums up a stream. The gauge's chart, the history and a recording's report all count with this."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from monitor.model.scales import Scale

ABSENCE_SECONDS = 1800  # without a word, after which nothing is known of the speaker
ASLEEP_SECONDS = 900  # a single step this long is a computer that slept, and no time of use
_HOLE_SECONDS = 60  # a span has no longer hole

type Series = tuple[Scale, bool]  # with whether a baseline applied; readings of two series are never averaged


@dataclass(slots=True)
class Moment:
    """The `seconds` of stream that end at `time`: at most half a second, whatever the hop, unless audio was missing.

    `speech_seconds` entered the window, and is negative where more was taken back. The rest is as in `Reading`.
    """

    time: float
    seconds: float
    state: str
    speech_seconds: float
    scale: Scale
    calibrated: bool
    value: float | None
    low: float | None
    high: float | None
    alert: bool


@dataclass(slots=True)
class Span:
    """The sums of some moments of one series. `value`, `low` and `high` are summed over the `read_seconds`."""

    start: float
    end: float
    scale: Scale
    calibrated: bool
    speech_seconds: float = 0.0
    read_seconds: float = 0.0
    value: float = 0.0
    low: float = 0.0
    high: float = 0.0
    peak: float | None = None
    unread_seconds: dict[str, float] = field(default_factory=dict)  # by state; mere silence is not among them

    @property
    def series(self) -> Series:
        return self.scale, self.calibrated

    @property
    def mean(self) -> float | None:
        return self.value / self.read_seconds if self.read_seconds else None

    def copy(self) -> Span:
        return replace(self, unread_seconds=dict(self.unread_seconds))

    def absorb(self, other: Span) -> None:
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)
        self.speech_seconds += other.speech_seconds
        if other.peak is not None:
            self._read(other.read_seconds, other.value, other.low, other.high, other.peak)
        for state, seconds in other.unread_seconds.items():
            self._miss(state, seconds)

    def add(self, moment: Moment, end: float) -> None:
        self.end, seconds = max(self.end, end), moment.seconds
        self.speech_seconds += moment.speech_seconds
        if moment.value is not None and moment.low is not None and moment.high is not None:
            self._read(seconds, moment.value * seconds, moment.low * seconds, moment.high * seconds, moment.value)
        elif moment.state != "listening":
            self._miss(moment.state, seconds)

    def _read(self, seconds: float, value: float, low: float, high: float, peak: float) -> None:
        self.read_seconds += seconds
        self.value, self.low, self.high = self.value + value, self.low + low, self.high + high
        self.peak = peak if self.peak is None else max(self.peak, peak)

    def _miss(self, state: str, seconds: float) -> None:
        self.unread_seconds[state] = self.unread_seconds.get(state, 0.0) + seconds


@dataclass(slots=True)
class Episode:
    """One alert, from its first reading until it was over."""

    start: float
    end: float
    scale: Scale
    peak: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


def merged(spans: Iterable[Span], place: Callable[[Span], float]) -> dict[tuple[float, Series], Span]:
    """One span for each place and series."""
    groups: dict[tuple[float, Series], Span] = {}
    for span in spans:
        if (key := (place(span), span.series)) in groups:
            groups[key].absorb(span)
        else:
            groups[key] = span.copy()
    return groups


class Log:
    """Spans of up to `step_seconds`, and alerts. With `max_spans`, the step doubles as needed to bound the memory."""

    def __init__(self, step_seconds: float, max_spans: int | None = None) -> None:
        self.step_seconds, self._max_spans = step_seconds, max_spans
        self.spans: list[Span] = []
        self.episodes: list[Episode] = []
        self._span: Span | None = None
        self._episode: Episode | None = None

    def add(self, moment: Moment, end: float) -> None:
        """`end` is the moment's time on the log's own clock."""
        if moment.seconds > ASLEEP_SECONDS:
            return
        start, span, step = end - moment.seconds, self._span, self.step_seconds
        if (
            span is None
            or start // step != span.start // step
            or start - span.end > _HOLE_SECONDS
            or (span.scale, span.calibrated) != (moment.scale, moment.calibrated)
        ):
            if self._max_spans and len(self.spans) >= self._max_spans:
                self._coarsen()
            span = self._span = Span(start, end, moment.scale, moment.calibrated)
            self.spans.append(span)
        span.add(moment, end)
        if moment.alert or self._episode:
            self._follow_alert(moment, end)

    def take(self) -> tuple[list[Span], list[Episode]]:
        """All that has changed since the last call. What is still open comes again, with the same start."""
        taken = [span.copy() for span in self.spans], [replace(episode) for episode in self.episodes]
        self.spans, self.episodes = self.spans[-1:], [self._episode] if self._episode else []
        return taken

    def _follow_alert(self, moment: Moment, end: float) -> None:
        if episode := self._episode:
            unheard = end - moment.seconds - episode.end
            goes_on = moment.alert and moment.scale == episode.scale and unheard <= ABSENCE_SECONDS
            if goes_on or unheard <= _HOLE_SECONDS:
                episode.end = max(episode.end, end)
            if not goes_on:
                self._episode = None
            elif moment.value is not None:
                episode.peak = max(episode.peak, moment.value)
        if self._episode is None and moment.alert and moment.value is not None:
            self._episode = Episode(end, end, moment.scale, moment.value)
            self.episodes.append(self._episode)

    def _coarsen(self) -> None:
        step = self.step_seconds = 2 * self.step_seconds
        self.spans = list(merged(self.spans, lambda span: span.start // step).values())
