"""The gauge's instruments, each as lines of a given width."""

from datetime import datetime
from functools import lru_cache

from rich.cells import cell_len, set_cell_size

from monitor.model.scales import Scale
from monitor.outputs import wording
from monitor.outputs.drawing import Glyphs, Limits, Line, chart, colour, share_of, wrap
from monitor.outputs.gauge.contents import Choices, GaugeContents
from monitor.outputs.text import printable
from monitor.outputs.trend import TREND_SECONDS, minutes
from monitor.stream.reading import Reading, advice

_METER_FLOOR_DB = -72
_RECENT_SHARE = 0.3  # of the width; the shift has the rest
_GUTTER: Line = (("  ", ""),)
_LABEL_CELLS = 8


def header(contents: GaugeContents, width: int) -> Line:
    clock = minutes(contents.trend.latest.time if contents.trend.latest else 0)
    title = "sleepgauge  " if width >= 60 else ""
    profile = _shortened(contents.profile or "no profile", width // 3)
    room = width - len(title) - cell_len(profile) - len(clock) - 3
    source = set_cell_size(_shortened(contents.source, room), room)
    return (title, "bold"), (profile, "bold cyan"), (f"  {source} ", ""), (clock, "dim")


def banner(width: int) -> Line:
    return ((" ALERT: sustained high reading "[:width].center(width, "!"), "bold white on red"),)


def headline(contents: GaugeContents, width: int) -> tuple[Line, ...]:
    """The value, or the state and its fix."""
    reading = contents.trend.latest
    if reading is None or reading.value is None or reading.low is None or reading.high is None:
        state = reading.state if reading else "listening"
        return wrap(
            advice(state, is_recording=contents.is_recording), width, "" if state == "listening" else "bold yellow"
        )
    value, low, high = map(reading.scale.number, (reading.value, reading.low, reading.high))
    word, share = wording.word(reading), share_of(reading.value, contents.adapted.model.card.range)
    style = "bold" if word == wording.UNSURE else f"bold {colour(share)}"
    text, limits = f"{reading.scale.traits.unit}{value}  {word}", f"{low} to {high}"
    return (
        ((text, style), (_fitting((f"  90% band {limits}", f"  band {limits}", f" {limits}"), width - len(text)), "")),
    )


def bar(reading: Reading | None, limits: Limits, width: int, glyphs: Glyphs) -> Line:
    if reading is None or reading.value is None or reading.low is None or reading.high is None:
        return ((glyphs.track * width, "dim"),)
    low, at, high = (round(share_of(x, limits) * (width - 1)) for x in (reading.low, reading.value, reading.high))
    band = glyphs.band * (at - low) + glyphs.needle + glyphs.band * (high - at)
    left, right = glyphs.track * low, glyphs.track * (width - 1 - high)
    return (left, "dim"), (band, colour(share_of(reading.value, limits))), (right, "dim")


@lru_cache(4)
def axis(scale: Scale, limits: Limits, width: int) -> Line:
    left, right = f"{limits[0]:g} {scale.traits.ends[0]}", f"{scale.traits.ends[1]} {limits[1]:g}"
    middle = f"{(limits[0] + limits[1]) / 2:g}"
    start = left.ljust((width - len(middle) + 1) // 2) + middle
    return ((start + right.rjust(width - len(start)), "dim"),)


def labelled(label: str, choices: Choices, width: int, style: str = "") -> Line:
    label = label.ljust(_LABEL_CELLS if width >= 60 else len(label) + 1)
    return (label, "dim"), (_fitting(choices, width - len(label)), style)


def charts(contents: GaugeContents, width: int, rows: int, glyphs: Glyphs) -> tuple[list[Line], Line, Line]:
    """The last minutes beside the whole shift; the shift's events; and the times of both."""
    card, latest = contents.adapted.model.card, contents.trend.latest
    recent = round(_RECENT_SHARE * width)
    # The span grows with the run, so that the first minute already shows a line.
    each = max(1, min(int((latest.time if latest else 0) // recent) + 1, TREND_SECONDS // recent))
    count = width - recent - len(_GUTTER[0][0])
    columns, means, events = contents.shift.draw(
        count, (card.scale, contents.adapted.calibrated), contents.adapted.checkins
    )
    left, right = (
        _chart(tuple(one), card.range, rows, glyphs) for one in (contents.trend.columns(recent, each), means)
    )
    began = (
        f"shift, from {datetime.fromtimestamp(columns.start):%H:%M}" if contents.shift.on_clock else "from the start"
    )
    times = f"last {wording.duration(each * recent)}".ljust(width - count) + began.ljust(count - 3) + "now"
    indent: Line = ((" " * (width - count), ""),)
    return [a + _GUTTER + b for a, b in zip(left, right, strict=True)], indent + events, ((times[:width], "dim"),)


def meters(contents: GaugeContents, width: int, glyphs: Glyphs) -> Line:
    """The input's level, and where there is room how full the window is."""
    speech = contents.trend.latest.speech if contents.trend.latest else 0
    light = (f"{glyphs.on} speech   ", "bold green") if contents.speaking else (f"{glyphs.off} no speech", "dim")
    level = labelled("Input", ("",), width) + meter(
        1 - contents.level_db / _METER_FLOOR_DB, min(16, width - 20), glyphs
    )
    if width < 76:
        return *level, light
    window = meter(speech / contents.window_seconds, 12, glyphs)
    return *level, light, ("  Window ", "dim"), *window, (f"{speech:.0f} of {contents.window_seconds:g} s"[:15], "")


def meter(share: float, cells: int, glyphs: Glyphs) -> Line:
    lit = round(min(max(share, 0), 1) * cells)
    return (glyphs.full * lit, "blue"), (glyphs.empty * (cells - lit) + "  ", "dim")


def keys(names: tuple[str, ...], width: int) -> Line:
    """Each is a key and what it does. The last two always stay, and of the others the first that fit."""
    gap, first, last = "   " if width >= 60 else "  ", list(names[:-2]), list(names[-2:])
    while first and len(gap.join(first + last)) > width:
        first.pop()
    return ((gap.join(first + last)[:width], "bold"),)


@lru_cache(8)
def _chart(values: tuple[float | None, ...], limits: Limits, rows: int, glyphs: Glyphs) -> list[Line]:
    return chart(values, limits, rows, glyphs)


def _fitting(choices: Choices, width: int) -> str:
    """Failing all, as many words of the last as fit."""
    text = next((one for one in choices if cell_len(one) <= width), choices[-1])
    while cell_len(text) > max(width, 0):
        text = text.rpartition(" ")[0].rstrip(",;:")
    return text


def _shortened(name: str, cells: int) -> str:
    """The end of a device's name tells most."""
    name = printable(name)
    if cell_len(name) <= cells:
        return name
    name = name[-cells:]
    while name and cell_len(name) > cells - 2:
        name = name[1:]
    return f"..{name}"
