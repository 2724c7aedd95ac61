"""A timeline, drawn for the terminal."""

from monitor.outputs.gauge import Glyphs, Line, chart
from monitor.outputs.text import printable
from monitor.outputs.timeline import Timeline, series_name

_ROWS = 6
_MARGIN = 6  # for the scale's ends
_LISTED = 8


def draw_report(timeline: Timeline, width: int, glyphs: Glyphs) -> list[Line]:
    columns = max(12, min(width, 102) - _MARGIN)

    def column(moment: float) -> int:
        return min(int((moment - timeline.start) / (timeline.stop - timeline.start) * columns), columns - 1)

    def row(marks: list[tuple[float, str]], style: str) -> Line:
        text = ""
        for moment, mark in sorted(marks):
            if len(text) <= column(moment) <= columns - len(mark):
                text = text.ljust(column(moment)) + mark
        return ((" " * _MARGIN + text, style),)

    lines: list[Line] = [((printable(timeline.title), "bold"),)]
    for series in timeline.series():
        (low, high), own = timeline.limits(series), timeline.of(series)
        totals, counts = [0.0] * columns, [0] * columns
        for one in own:
            for at in range(column(one.start), max(column(one.start) + 1, column(one.start + timeline.step))):
                totals[at], counts[at] = totals[at] + one.value, counts[at] + one.count
        shares = [(total / n - low) / (high - low) if n else None for total, n in zip(totals, counts, strict=True)]
        mean = sum(one.value for one in own) / sum(one.count for one in own)
        lines += [(), ((f"{series_name(series)}: mean {series[0].number(mean)}", ""),)]
        ends = {0: series[0].number(high), _ROWS - 1: series[0].number(low)}
        for at, line in enumerate(chart(shares, _ROWS, glyphs)):
            lines.append(((ends.get(at, "").rjust(_MARGIN - 1) + " ", "dim"), *line))
        lines.append(row(timeline.ticks(columns // 9), "dim"))
    if not timeline.stretches:
        lines.append((("No readings. `sleepgauge live` keeps them while you speak.", ""),))

    alerts = timeline.alerts()
    events = [(moment, "!", "alert") for moment in alerts]
    events += [(moment, str(kss), f"check-in, KSS {kss}") for moment, kss in timeline.checkins]
    if events and timeline.stretches:
        lines.append(row([(moment, mark) for moment, mark, _ in events], "bold"))
    if len(events) > _LISTED:
        lines += [(), ((f"{len(alerts)} alerts and {len(timeline.checkins)} check-ins. The latest:", ""),)]
    return lines + [((f"{timeline.label(moment)}  {text}", ""),) for moment, _, text in sorted(events)[-_LISTED:]]
