"""A timeline as an HTML page."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from monitor.model.scales import Scale
from monitor.outputs.page import BLUE, GREY, RED, Page, figure
from monitor.outputs.timeline import Timeline, series_name
from monitor.outputs.wording import KSS_STEPS
from monitor.storage.history import Stretch

_LISTED = 50
_CAUTION = (
    "This is no safety or medical device. The voice scale was learnt from acted speech and has not been "
    "validated on real sleepiness; boredom and sadness raise it too."
)


def write_report(timeline: Timeline, path: Path) -> None:
    page = Page(f"sleepgauge: {timeline.title}")
    page.paragraph(_CAUTION)
    if not timeline.stretches:
        page.paragraph("There are no readings.")
    for series in timeline.series():
        page.heading(series_name(series))
        with figure() as drawing:
            _draw_timeline(drawing.subplots(), timeline, series)
            drawing.legend(loc="outside upper right", ncols=4, frameon=False)
            page.add(drawing)
        if hours := timeline.of(series, hours=True):
            with figure(height=2.4) as drawing:
                _draw_hours(drawing.subplots(), hours, timeline.limits(series))
                page.add(drawing)
    events = [(moment, "Alert") for moment in timeline.alerts()]
    events += [(moment, f"Check-in: KSS {kss}, {KSS_STEPS[kss - 1]}") for moment, kss in timeline.checkins]
    if events:
        page.heading("Alerts and check-ins" + (f" (the latest {_LISTED})" if len(events) > _LISTED else ""))
        page.table(("When", "What"), [(timeline.label(moment), text) for moment, text in sorted(events)[-_LISTED:]])
    page.save(path, private=True)


def _draw_timeline(axes: Axes, timeline: Timeline, series: tuple[Scale, bool]) -> None:
    own, limits = timeline.of(series), timeline.limits(series)
    table = np.array([(one.start, one.value / one.count, one.low / one.count, one.high / one.count) for one in own])
    # Each stretch is level for its length, and nothing is drawn across a time without readings.
    ends = table + np.array([timeline.step, 0, 0, 0])
    ends[:-1, 0] = np.minimum(ends[:-1, 0], table[1:, 0])
    gaps = np.flatnonzero(np.diff(table[:, 0]) > 1.5 * timeline.step) + 1
    points = np.insert(np.stack([table, ends], axis=1).reshape(-1, 4), 2 * gaps, np.nan, axis=0)
    axes.fill_between(points[:, 0], points[:, 2], points[:, 3], color=BLUE, alpha=0.2, linewidth=0, label="90% band")
    axes.plot(points[:, 0], points[:, 1], color=BLUE, linewidth=1.2, label="reading")
    if alerts := [one.start for one in own if one.alert]:
        axes.plot(alerts, [limits[1]] * len(alerts), "v", color=RED, markersize=5, clip_on=False, label="alert")
    axes.axhline(sum(limits) / 2, color=GREY, linewidth=0.6, linestyle=":")
    axes.set(xlim=(timeline.start, timeline.stop), ylim=limits, xlabel="local time" if timeline.on_clock else "time")
    ticks = timeline.ticks(12)
    axes.set_xticks([moment for moment, _ in ticks], [text for _, text in ticks])
    if timeline.checkins:
        rated = axes if series[0] is Scale.KSS else axes.twinx()
        moments, ratings = zip(*timeline.checkins, strict=True)
        rated.plot(moments, ratings, "o", color="black", markersize=4, clip_on=False, label="your own rating")
        rated.set(ylim=(1, 9), ylabel="KSS" if rated is axes else "your own rating (KSS)")


def _draw_hours(axes: Axes, hours: list[Stretch], limits: tuple[float, float]) -> None:
    heights = [one.value / one.count - limits[0] for one in hours]
    axes.bar([one.start + 0.5 for one in hours], heights, bottom=limits[0], color=BLUE)
    axes.axhline(sum(limits) / 2, color=GREY, linewidth=0.6, linestyle=":")
    axes.set(xlim=(0, 24), ylim=limits, xticks=range(0, 25, 2), xlabel="hour of day", ylabel="mean reading")
