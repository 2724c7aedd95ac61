"""A review, drawn for the terminal."""

import re
import textwrap

from monitor.outputs.drawing import EVENTS_LEGEND, Columns, Glyphs, Line, chart, wrap
from monitor.outputs.reports import tables
from monitor.shifts.review import Review

_WIDEST = 102
_ROWS = 6
_MARGIN = 4  # for the scale's ends
_LEAST_CAUSE_CELLS = 14
_DURATION = re.compile(r"(?<=\d[hm]) (?=\d)")  # the space within one
_NO_BREAK = "\0"


def draw_report(review: Review, width: int, glyphs: Glyphs) -> list[Line]:
    """A row for each shift and, for a single one, its chart and events."""
    width = max(20, min(width, _WIDEST))
    lines: list[Line] = [*wrap(review.title, width, "bold"), ()]
    lines += _shifts(review, width) if review.shifts else wrap(review.lack, width)
    lines += [line for note in tables.footnotes(review) for line in wrap(note, width, "dim")]
    if len(review.shifts) == 1:
        lines += _charts(review, width, glyphs)
    if len(review.shifts) <= 1 and (events := tables.events(review)):
        lines += [(), *(line for event in events for line in wrap("  ".join(event), width))]
    return lines


def _shifts(review: Review, width: int) -> list[Line]:
    """A table or, where that is too wide, a few lines for each."""
    rows = [tables.shift_row(review, shift) for shift in review.shifts]
    header = tables.SHIFT_HEADER
    sizes = [max(len(row[at]) for row in (header, *rows)) for at in range(len(header) - 1)]
    left = sum(sizes) + 2 * len(sizes)
    lines: list[Line] = []
    if left + _LEAST_CAUSE_CELLS > width:
        for began, *cells in rows:
            facts = ", ".join(
                f"{name.lower()} {cell}" for name, cell in zip(header[1:], cells, strict=True) if cell != "-"
            )
            lines += [((began, "bold"),), *(((f"  {text}", ""),) for text in _between_commas(facts, width - 2))]
        return lines
    for row in (header, *rows):
        figures = "  ".join([row[0].ljust(sizes[0]), *map(str.rjust, row[1:-1], sizes[1:], strict=True)])
        for cause in _between_commas(row[-1], width - left):
            lines.append(((f"{figures}  {cause}", "bold" if row is header else ""),))
            figures = " " * len(figures)
    return lines


def _between_commas(text: str, width: int) -> list[str]:
    """Wrapped so that a figure stays with its name, if they fit on a line."""
    items = (
        item.replace(" ", _NO_BREAK) if len(item) < width else _DURATION.sub(_NO_BREAK, item)
        for item in text.split(", ")
    )
    return [line.replace(_NO_BREAK, " ") for line in textwrap.wrap(", ".join(items), width)]


def _charts(review: Review, width: int, glyphs: Glyphs) -> list[Line]:
    columns = Columns(review.start, review.end, width - _MARGIN)
    indent: Line = ((" " * _MARGIN, ""),)
    lines: list[Line] = []
    for series in review.series():
        limits = review.limits(series)
        ends = {0: f"{limits[1]:.3g}", _ROWS // 2: f"{sum(limits) / 2:.3g}", _ROWS - 1: f"{limits[0]:.3g}"}
        lines += [(), *wrap(tables.series_name(series), width)]
        for at, line in enumerate(chart(columns.means(review.spans, series), limits, _ROWS, glyphs)):
            label = ends.get(at, "")
            lines.append((((label if len(label) < _MARGIN else "").rjust(_MARGIN - 1) + " ", "dim"), *line))
    times = ""
    for moment, text in tables.ticks(review, max(1, columns.count // 11)):
        if len(times) <= columns.at(moment) <= columns.count - len(text):
            times = f"{times.ljust(columns.at(moment))}{text} "
    events = columns.events(review.spans, review.episodes, review.checkins)
    legend = [indent + line for line in wrap(EVENTS_LEGEND, columns.count, "dim")]
    return [*lines, indent + events, (*indent, (times.rstrip(), "dim")), *legend]
