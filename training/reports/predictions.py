"""Predictions as CSV: in the challenge's format, and with all that is known of each clip."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from monitor.outputs.text import write_csv
from monitor.units import Floats, Ints
from training.corpus.clip import Segment
from training.corpus.corpus import Corpus
from training.corpus.rows import Row
from training.fitting.metrics import decisions

type _Cells = dict[int, tuple[object, ...]]  # by the row of the corpus


def write_predictions(path: Path, corpus: Corpus, rows: Ints, outputs: Floats, every: Ints) -> int:
    """`file_name,prediction` for `every` clip; empty for those that are not among `rows`. Returns how many lines.

    A table's start, end, channel and track come between the two, if it has them. A detection adds its confidence.
    """
    names, cells = _predicted(corpus, "prediction", rows, outputs)
    header, identify = _identity(corpus)
    wanted, empty = set(every.tolist()), (None,) * len(names)
    lines = [(*identify(row), *cells.get(clip, empty)) for row, clip in corpus.listed if clip in wanted]
    write_csv(path, [(*header, *names), *lines])
    return len(lines)


def write_held_out(path: Path, corpus: Corpus, parts: Mapping[str, Mapping[str, tuple[Ints, Floats]]]) -> int:
    """A line for each clip of each part, with a column for each system. Returns how many lines."""
    header, identify = _identity(corpus)
    first = {clip: row for row, clip in reversed(corpus.listed)}
    facts = {"speaker": corpus.speakers, "visit": corpus.visits, "hour": corpus.hours.round(3), **corpus.groups}
    facts = {name: column for name, column in facts.items() if any(one == one and one != "" for one in column)}
    names: list[str] = []
    lines = []
    for part, systems in parts.items():
        columns = [_predicted(corpus, name, *found) for name, found in systems.items()]
        names = [name for own, _ in columns for name in own]
        for clip in sorted(set().union(*(cells for _, cells in columns))):
            label = corpus.labels[clip].item()
            known = label if np.isnan(label) or not corpus.classes else corpus.classes[int(label)]
            predicted = (cell for own, cells in columns for cell in cells.get(clip, (None,) * len(own)))
            lines.append(
                (*identify(first[clip]), *(column[clip].item() for column in facts.values()), part, known, *predicted)
            )
    write_csv(path, [(*header, *facts, "part", "label", *names), *lines])
    return len(lines)


def _identity(corpus: Corpus) -> tuple[list[str], Callable[[Row], tuple[object, ...]]]:
    parts = [name for name in vars(Segment()) if any(getattr(row.segment, name) for row, _ in corpus.listed)]
    if "end" in parts:
        parts = list(dict.fromkeys(["start", *parts]))
    return ["file_name", *parts], lambda row: (row.name, *(getattr(row.segment, name) for name in parts))


def _predicted(corpus: Corpus, name: str, rows: Ints, outputs: Floats) -> tuple[list[str], _Cells]:
    values = [round(value, 4) for value in outputs[:, 0].tolist()]
    if corpus.task == "regression":
        return [name], dict(zip(rows.tolist(), zip(values, strict=True), strict=True))
    classes = [corpus.classes[at] for at in decisions(corpus.task, outputs)]
    if corpus.task == "classification":
        return [name], dict(zip(rows.tolist(), zip(classes, strict=True), strict=True))
    names = [name, "confidence" if name == "prediction" else f"{name} confidence"]
    return names, dict(zip(rows.tolist(), zip(classes, values, strict=True), strict=True))
