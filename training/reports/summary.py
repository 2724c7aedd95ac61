"""The figures of `Scored.summary`, and what a model's card says, as tables and sentences."""

import math
from typing import Any

from monitor.admission.stage import WINDOW_SECONDS
from monitor.model.model import Card
from monitor.stream.reading import verdict_of
from training.scoring.scored import BY_VISIT, WITHIN

type Cell = str | tuple[str, str]  # a figure may have its interval under it
type TextTable = tuple[list[str], list[list[Cell]]]

VIEW_NAMES = {WITHIN: "within speakers", BY_VISIT: "by visit"}


def figure_text(value: float | None, digits: int = 3) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:z.{digits}f}"


def with_interval(value: float | None, interval: tuple[float, float]) -> Cell:
    return (
        "-" if figure_text(value) == "-" else (figure_text(value), " to ".join(figure_text(end, 2) for end in interval))
    )


def figures_table(found: dict[str, Any]) -> TextTable:
    """A row for each view, and for what predicts without the voice."""
    metrics = [name for name, limits in found["intervals"].items() if not isinstance(limits, dict) and name != "rmse"]

    def row(title: str, values: dict[str, Any], intervals: dict[str, Any]) -> list[Cell]:
        return [title, *(with_interval(values[name], intervals[name]) for name in metrics)]

    rows = [row("pooled", found, found["intervals"])]
    rows += [row(title, found[view], found["intervals"][view]) for view, title in VIEW_NAMES.items() if view in found]
    rows += [row(f"{name.replace('_', ' ')} alone", own, own["intervals"]) for name, own in found["alone"].items()]
    if within := found["alone"].get("time_of_day"):
        rows.append(row("time of day, within", within[WITHIN], within["intervals"][WITHIN]))
    return [f"{found['clips']} clips", *metrics], rows


def breakdown_table(summary: dict[str, Any]) -> TextTable:
    """A row for each partition, speaker and visit."""
    columns = [name for name, value in summary.items() if isinstance(value, float) and name not in ("coverage", "ccc")]
    groups = {"all": summary} | summary["partitions"]
    groups |= {f"visit {name}": found for name, found in summary["visits"].items()}
    groups |= {f"speaker {name}": found for name, found in summary["speakers"].items()}
    rows: list[list[Cell]] = [
        [name, str(found["clips"]), *(figure_text(found[column]) for column in columns)]
        for name, found in groups.items()
    ]
    return ["", "clips", *(column.replace("_", " ") for column in columns)], rows


def coverage_text(found: dict[str, Any]) -> str:
    return "" if found.get("coverage") is None else f"The 90% band held {found['coverage']:.0%} of these labels."


def outlook(card: Card) -> list[str]:
    """What the gauge will be able to tell with a model that can run in it."""
    held_out, traits, number = card.held_out, card.scale.traits, card.scale.number
    if held_out is None or held_out.reach is None:
        return []
    if not held_out.earned:
        return [f"The gauge will refuse this model: {held_out.refusal}."]
    (lowest, highest), half = held_out.reach, (card.normalised or card).band.half_width(WINDOW_SECONDS)
    lines = [
        f"In the gauge it will read from about {number(lowest)} to {number(highest)}, give or take {number(half)}."
    ]
    if card.needs_baseline:
        lines.append(
            f"Its alerts need a calibration{', and without one its band is wider' if card.normalised else ''}."
        )
    if traits.is_relative:
        return lines
    if traits.middle is not None:
        ends = (verdict_of(card.scale, at - half, at + half, alert=False, calibrated=False) for at in (lowest, highest))
        words = [
            f'"{word}"' for word, end, own in zip(traits.ends, ends, ("lively", "drowsy"), strict=True) if end == own
        ]
        lines.append(
            f"It can say {' and '.join(words)}." if words else 'It will hardly ever say more than "no clear sign".'
        )
    if traits.alert_threshold is None:
        lines.append("Its alerts need an --alert-threshold.")
    elif highest < traits.alert_threshold:
        lines.append(
            f"It will hardly ever reach the alert at {traits.alert_threshold:g}; give a lower --alert-threshold."
        )
    return lines
