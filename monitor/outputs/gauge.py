"""What the gauge looks like: lines of styled text for a given size. Nothing here touches the terminal."""

import textwrap
from dataclasses import dataclass
from functools import lru_cache

from monitor.model.scales import Scale
from monitor.outputs import wording
from monitor.outputs.text import printable
from monitor.outputs.trend import TREND_SECONDS, Trend, minutes
from monitor.personal.adapted import AdaptedModel
from monitor.stream.reading import Reading, advice

Line = tuple[tuple[str, str], ...]  # (text, rich style)

_WIDEST = 100
_TREND_ROWS = 4
_METER_FLOOR_DB = -72
_COLOURS = ("cyan", "green", "yellow", "red")
_COLOUR_LIMITS = (0.38, 0.6, 0.75)  # as shares of the scale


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


@dataclass(frozen=True)
class Status:
    """What the gauge shows besides the readings."""

    source: str
    adapted: AdaptedModel
    window_seconds: float
    level_db: float = -120.0
    speaking: bool = False
    notice: str = ""
    keys: bool = True
    is_recording: bool = False


def draw(status: Status, trend: Trend, width: int, height: int, glyphs: Glyphs) -> list[Line]:
    """At most `height` lines of at most `width` cells. Blank lines go first when there is too little room."""
    width = min(width, _WIDEST)
    card, reading = status.adapted.model.card, trend.latest
    clock = minutes(reading.time if reading else 0)
    source = printable(status.source)[-max(1, width - 13 - len(clock)) :]
    notice = status.notice + trend.loss
    keys = "space pause   q quit"
    if reading and reading.state == "other_voice":
        keys = f"m this is me   {keys}"
    lines: list[Line] = [
        (("sleepgauge  ", "bold"), (source.ljust(width - 12 - len(clock)), ""), (clock, "dim")),
        (),
        *_headline(reading, card.range, width, is_recording=status.is_recording),
        _bar(reading, card.range, width, glyphs),
        _axis(card.scale, card.range, width),
        *(_wrap(wording.changes(reading, status.adapted).capitalize() if reading else "", width, "bold") or [()]),
        *_trend(trend, card.range, width, glyphs),
        (),
        *_meters(status, reading, width, glyphs),
        (),
        *_wrap(notice, width, "yellow"),
        *_wrap(wording.meaning(status.adapted), width, ""),
        *_wrap(status.adapted.note, width, "dim"),
        ((keys if status.keys else "Ctrl-C quit", "dim"),),
    ]
    while len(lines) > height and () in lines:
        lines.remove(())
    return lines[:height]


def colour(share: float) -> str:
    return _COLOURS[sum(share >= limit for limit in _COLOUR_LIMITS)]


def chart(shares: list[float | None], rows: int, glyphs: Glyphs) -> list[Line]:
    """A column for each share of the scale, from the top row down."""
    steps = len(glyphs.heights) - 1
    columns = [(0, "dim") if s is None else (max(1, round(s * rows * steps)), colour(s)) for s in shares]
    lines = []
    for row in reversed(range(rows)):
        spans: list[tuple[str, str]] = []
        for level, style in columns:
            glyph = glyphs.heights[min(max(level - row * steps, 0), steps)] if level or row else glyphs.empty
            if spans and (spans[-1][1] == style or glyph == " "):
                spans[-1] = (spans[-1][0] + glyph, spans[-1][1])
            else:
                spans.append((glyph, style))
        lines.append(tuple(spans))
    return lines


@lru_cache(32)
def _wrap(text: str, width: int, style: str) -> tuple[Line, ...]:
    return tuple(((line, style),) for line in textwrap.wrap(printable(text).strip(), width))


def _share(value: float, limits: tuple[float, float]) -> float:
    return min(max((value - limits[0]) / (limits[1] - limits[0]), 0.0), 1.0)


def _headline(
    reading: Reading | None, limits: tuple[float, float], width: int, *, is_recording: bool
) -> tuple[Line, ...]:
    """Two lines, or more for a long message: an alert's banner, and the value or the state."""
    alert = reading is not None and reading.alert
    banner: Line = (
        (" ALERT: sustained high reading ".center(width, "!"), "bold white on red") if alert else (" ", ""),
    )
    if reading is None or reading.value is None or reading.low is None or reading.high is None:
        state = reading.state if reading else "listening"
        lines = _wrap(advice(state, is_recording=is_recording), width, "" if state == "listening" else "bold yellow")
        return (banner, *lines) if alert or len(lines) < 2 else lines
    value, low, high = map(reading.scale.number, (reading.value, reading.low, reading.high))
    word, unit = wording.word(reading), reading.scale.traits.unit
    style = "bold" if word == wording.UNSURE else f"bold {colour(_share(reading.value, limits))}"
    band = f"  {'90% band ' if width >= 44 else 'band '}{low} to {high}"
    return banner, ((f"{unit}{value}  {word}", style), (band, ""))


def _bar(reading: Reading | None, limits: tuple[float, float], width: int, glyphs: Glyphs) -> Line:
    if reading is None or reading.value is None or reading.low is None or reading.high is None:
        return ((glyphs.track * width, "dim"),)
    low, at, high = (round(_share(x, limits) * (width - 1)) for x in (reading.low, reading.value, reading.high))
    band = glyphs.band * (at - low) + glyphs.needle + glyphs.band * (high - at)
    left, right = glyphs.track * low, glyphs.track * (width - 1 - high)
    return (left, "dim"), (band, colour(_share(reading.value, limits))), (right, "dim")


@lru_cache(4)
def _axis(scale: Scale, limits: tuple[float, float], width: int) -> Line:
    left, right = f"{limits[0]:g} {scale.traits.ends[0]}", f"{scale.traits.ends[1]} {limits[1]:g}"
    middle = f"{(limits[0] + limits[1]) / 2:g}"
    start = left.ljust((width - len(middle) + 1) // 2) + middle
    return ((start + right.rjust(width - len(start)), "dim"),)


@lru_cache(1)
def _cached_chart(values: tuple[float | None, ...], limits: tuple[float, float], glyphs: Glyphs) -> list[Line]:
    return chart([None if value is None else _share(value, limits) for value in values], _TREND_ROWS, glyphs)


def _trend(trend: Trend, limits: tuple[float, float], width: int, glyphs: Glyphs) -> list[Line]:
    """The span grows with the run, so that the first minute already shows a line."""
    elapsed = trend.latest.time if trend.latest else 0
    each = max(1, min(int(elapsed // width) + 1, TREND_SECONDS // width))
    lines = _cached_chart(tuple(trend.columns(width, each)), limits, glyphs)
    return [*lines, ((f"{minutes(each * width)} ago".ljust(width - 3) + "now", "dim"),)]


def _meters(status: Status, reading: Reading | None, width: int, glyphs: Glyphs) -> list[Line]:
    cells = max(4, min(24, width - 26))

    def meter(name: str, share: float, *after: tuple[str, str]) -> Line:
        lit = round(min(max(share, 0), 1) * cells)
        return ((name, ""), (glyphs.full * lit, "blue"), (glyphs.empty * (cells - lit) + "  ", "dim"), *after)

    speech = reading.speech if reading else 0
    indicator = (f"{glyphs.on} speech", "bold green") if status.speaking else (f"{glyphs.off} no speech", "dim")
    return [
        meter("input   ", 1 - status.level_db / _METER_FLOOR_DB, indicator),
        meter("window  ", speech / status.window_seconds, (f"{speech:.0f} of {status.window_seconds:g} s", "")),
    ]
