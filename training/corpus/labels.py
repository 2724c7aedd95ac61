"""From the text of a label column to numbers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monitor.errors import SleepgaugeError
from monitor.model.model import Task
from monitor.model.scales import RATING_RANGE, Scale
from monitor.units import Floats
from training.corpus.grids import as_number, may_count_thousands
from training.corpus.rows import MISSING, Row

_MAX_CLASSES = 100
_HIGHEST_KSS = 10
_LARGEST_LABEL = 1e9


@dataclass(frozen=True)
class Target:
    """What the labels must be. `classes` are a trained model's; without them the corpus supplies its own."""

    task: Task = "regression"
    scale: Scale | None = None  # None leaves it to the corpus
    positive: str = ""
    classes: tuple[str, ...] = ()
    ignored: bool = False  # for work that needs only the audio


def nine_steps(ratings: Floats) -> Floats:
    """Some studies add a tenth step to the KSS."""
    return np.where((ratings > RATING_RANGE[1]) & (ratings <= _HIGHEST_KSS), RATING_RANGE[1], ratings)


def numbers(rows: Sequence[Row], scale: Scale, problems: list[str], notes: list[str]) -> Floats:
    """The rows' ratings, NaN where there is none."""
    values = np.full(len(rows), np.nan)
    for at, row in enumerate(rows):
        text = row.label.replace("\N{MINUS SIGN}", "-")
        if text.lower() in MISSING:
            continue
        if may_count_thousands(text):
            problems.append(f"{row.where}: is the comma in '{text}' a decimal one? Write a point or nothing.")
            continue
        value = as_number(text)
        if not abs(value) < _LARGEST_LABEL:
            problems.append(f"{row.where}: the label '{text}' is not a number. For classes, set the task.")
        elif scale is Scale.KSS and (rating := float(nine_steps(np.array(value)))) != value:
            values[at] = rating
            notes.append("Ratings above 9, as the ten-step KSS has them, count as 9.")
        elif (limits := scale.traits.label_limits) and not limits[0] <= value <= limits[1]:
            problems.append(f"{row.where}: the label {text} is off the scale of {limits[0]:g} to {limits[1]:g}.")
        else:
            values[at] = value
    return values


def as_written(rows: Sequence[Row]) -> list[str] | list[float]:
    """The rows' labels: as numbers if they all are, and else as text. A missing one is NaN or empty."""
    problems: list[str] = []
    values: list[float] = numbers(rows, Scale.LABEL, problems, []).tolist()
    return ["" if row.label.lower() in MISSING else row.label for row in rows] if problems else values


def classes(rows: Sequence[Row], target: Target, problems: list[str]) -> tuple[Floats, tuple[str, ...]]:
    """The rows' class numbers, NaN where there is none, and the classes' names. Letter case is ignored."""
    counts = Counter(row.label for row in rows if row.label.lower() not in MISSING)
    spelling = {name.casefold(): name for name, _ in reversed(counts.most_common())}
    names = target.classes or tuple(spelling[name] for name in sorted(spelling))
    if not target.classes and not 2 <= len(names) <= _MAX_CLASSES:
        raise SleepgaugeError(f"The labels name {len(names)} classes. A {target.task} needs 2 to {_MAX_CLASSES}.")
    if target.task == "detection" and not target.classes:
        positive = _positive(target.positive, names, counts)
        rest = [name for name in names if name != positive]
        names = (rest[0] if len(rest) == 1 else f"not {positive}", positive)
    number = {name.casefold(): at for at, name in enumerate(names)}
    against_rest = target.task == "detection" and names[0] == f"not {names[1]}"
    values = np.full(len(rows), np.nan)
    for at, row in enumerate(rows):
        if row.label in counts:
            values[at] = number.get(row.label.casefold(), 0 if against_rest else np.nan)
            if np.isnan(values[at]):
                problems.append(f"{row.where}: '{row.label}' is not one of the model's classes.")
    return values, names


def _positive(chosen: str, names: tuple[str, ...], counts: Counter[str]) -> str:
    for name in names:
        if name.casefold() == chosen.casefold():
            return name
    if chosen or len(names) > 2:
        raise SleepgaugeError(f"Name the class to detect with --set positive=NAME, from: {', '.join(names)}.")
    for name in names:
        if name.casefold() in ("1", "true", "yes", "orca", "sleepy"):
            return name
    return min(reversed(names), key=lambda name: counts[name])
