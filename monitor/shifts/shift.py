"""Shifts: stretches of use, wherever midnight falls."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from monitor.shifts.log import Episode, Series, Span, merged

DAY_SECONDS = 86_400
BREAK_SECONDS = 3 * 3600  # with the gauge off; a meal or a nap is shorter
_LONGEST_SECONDS = 16 * 3600  # beyond this the gauge was probably left on, so silence ends a shift too
_SILENCE_SECONDS = 4 * 3600
_POOR_SPEECH = {"noisy", "clipping", "distorted", "narrowband"}


@dataclass
class Shift:
    """`spans` are in order, and there is at least one."""

    spans: list[Span]
    episodes: list[Episode] = field(default_factory=list)

    @property
    def start(self) -> float:
        return self.spans[0].start

    @property
    def end(self) -> float:
        return max(total.end for total in self.totals)

    @cached_property
    def totals(self) -> list[Span]:
        """One for each series, with the one that was read for longest first."""
        return sorted(merged(self.spans, lambda _: 0).values(), key=lambda total: -total.read_seconds)

    @property
    def series(self) -> Series:
        return self.totals[0].series

    @property
    def speech_seconds(self) -> float:
        return max(0.0, sum(total.speech_seconds for total in self.totals))

    @property
    def alert_seconds(self) -> float:
        return sum(episode.seconds for episode in self.episodes)

    @property
    def unread_seconds(self) -> dict[str, float]:
        """By state, the longest first."""
        seconds: Counter[str] = Counter()
        for total in self.totals:
            seconds.update(total.unread_seconds)
        return dict(seconds.most_common())


def split(spans: Iterable[Span], episodes: Iterable[Episode]) -> list[Shift]:
    """The shifts, oldest first. Each alert belongs to the one in which it began."""
    shifts = [Shift(part) for use in _uses(sorted(spans, key=lambda span: span.start)) for part in _cut(use)]
    starts = [shift.start for shift in shifts]
    for episode in sorted(episodes, key=lambda episode: episode.start):
        if at := bisect_right(starts, episode.start):
            shifts[at - 1].episodes.append(episode)
    return shifts


def _uses(spans: Sequence[Span]) -> list[list[Span]]:
    uses: list[list[Span]] = []
    end = -float("inf")
    for span in spans:
        if span.start - end >= BREAK_SECONDS:
            uses.append([])
        uses[-1].append(span)
        end = max(end, span.end)
    return uses


def _cut(use: list[Span]) -> Iterator[list[Span]]:
    """A long silence is a shift of its own only if something went wrong in it, which must leave a trace."""
    spoken = [at for at, span in enumerate(use) if span.read_seconds or _POOR_SPEECH & span.unread_seconds.keys()]
    if use[-1].end - use[0].start <= _LONGEST_SECONDS or not spoken:
        yield use
        return
    first = 0
    for before, after in zip([-1, *spoken], [*spoken, len(use)], strict=True):
        start = use[before].end if before >= 0 else use[0].start
        end = use[after].start if after < len(use) else use[-1].end
        if end - start >= _SILENCE_SECONDS:
            if before >= first:
                yield use[first : before + 1]
            silence, first = use[before + 1 : after], after
            if any(span.unread_seconds.keys() - {"paused"} for span in silence):
                yield silence
    if first < len(use):
        yield use[first:]
