"""Lines of styled text, and the charts that the gauge and the report share. Nothing here touches the terminal."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from monitor.outputs.text import printable
from monitor.shifts.log import Episode, Series, Span

type Line = tuple[tuple[str, str], ...]  # (text, rich style)
type Limits = tuple[float, float]

_COLOURS = ("cyan", "green", "yellow", "red")
_COLOUR_LIMITS = (0.38, 0.6, 0.75)  # as shares of the scale
_ALERT, _UNREAD = ("!", "bold red"), ("x", "yellow")
EVENTS_LEGEND = "! alert   1-9 check-in   x not read"


@dataclass(frozen=True)
class Glyphs:
    """Shapes that differ without colour."""

    track: str = "─"
    band: str = "▒"
    needle: str = "█"
    full: str = "■"
    empty: str = "·"
    on: str = "●"
    off: str = "○"
    heights: str = " ▁▂▃▄▅▆▇█"


ASCII = Glyphs("-", "=", "#", "#", ".", "*", "o", " ...:::##")


def share_of(value: float, limits: Limits) -> float:
    return min(max((value - limits[0]) / (limits[1] - limits[0]), 0.0), 1.0)


def colour(share: float) -> str:
    return _COLOURS[sum(share >= limit for limit in _COLOUR_LIMITS)]


@lru_cache(64)
def wrap(text: str, width: int, style: str = "") -> tuple[Line, ...]:
    """Only a word that is longer than a line is broken."""
    return tuple(((line, style),) for line in textwrap.wrap(printable(text).strip(), width, break_on_hyphens=False))


def line_of(cells: Iterable[tuple[str, str]]) -> Line:
    """Neighbours of one style are joined, which makes a line quicker to print."""
    parts: list[tuple[str, str]] = []
    for glyph, style in cells:
        if parts and (parts[-1][1] == style or glyph == " "):
            parts[-1] = (parts[-1][0] + glyph, parts[-1][1])
        else:
            parts.append((glyph, style))
    return tuple(parts)


def chart(values: Sequence[float | None], limits: Limits, rows: int, glyphs: Glyphs) -> list[Line]:
    """A column for each value, from the top row down."""
    steps = len(glyphs.heights) - 1
    shares = (None if value is None else share_of(value, limits) for value in values)
    columns = [(0, "dim") if s is None else (max(1, round(s * rows * steps)), colour(s)) for s in shares]
    return [
        line_of(
            (glyphs.heights[min(max(level - row * steps, 0), steps)] if level or row else glyphs.empty, style)
            for level, style in columns
        )
        for row in reversed(range(rows))
    ]


@dataclass(frozen=True)
class Columns:
    """A time, laid across `count` columns."""

    start: float
    end: float
    count: int

    def at(self, time: float) -> int:
        return min(max(int((time - self.start) / max(self.end - self.start, 1e-9) * self.count), 0), self.count - 1)

    def over(self, start: float, end: float) -> range:
        return range(self.at(start), max(self.at(start), self.at(end - 1e-3)) + 1)

    def means(self, spans: Iterable[Span], series: Series) -> list[float | None]:
        totals, seconds = [0.0] * self.count, [0.0] * self.count
        for span in spans:
            for at in self.over(span.start, span.end) if span.read_seconds and span.series == series else ():
                totals[at], seconds[at] = totals[at] + span.value, seconds[at] + span.read_seconds
        return [total / read if read else None for total, read in zip(totals, seconds, strict=True)]

    def events(self, spans: Iterable[Span], episodes: Iterable[Episode], checkins: Iterable[tuple[float, int]]) -> Line:
        """As in `EVENTS_LEGEND`. A column is "not read" where more went unread than read."""
        excess = [0.0] * self.count
        for span in spans:
            for at in self.over(span.start, span.end):
                excess[at] += sum(span.unread_seconds.values()) - span.read_seconds
        cells = [_UNREAD if seconds > 0 else (" ", "") for seconds in excess]
        for time, rating in checkins:
            if self.start <= time <= self.end:
                cells[self.at(time)] = (str(rating), "bold")
        for episode in episodes:
            over = self.over(episode.start, episode.end)
            for at in [at for at in over if not cells[at][0].isdigit()] or over:
                cells[at] = _ALERT
        return line_of(cells)
