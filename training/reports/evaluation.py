"""An evaluation as a table and as a page, and predictions in the challenge's format."""

from pathlib import Path
from typing import Any

from monitor.model.model import Model
from monitor.outputs.text import write_csv
from monitor.units import Floats, Ints
from training.corpus.clip import Segment
from training.corpus.corpus import Corpus
from training.evaluate import Evaluation


def summary_table(summary: dict[str, Any]) -> tuple[list[str], list[list[str]]]:
    columns = [name for name, value in summary.items() if isinstance(value, float)]
    groups = {"all": summary} | summary["partitions"]
    groups |= {f"speaker {name}": found for name, found in summary["speakers"].items()}
    rows = [
        [name, str(found["clips"]), *(f"{found[column]:.3f}".replace("nan", "-") for column in columns)]
        for name, found in groups.items()
    ]
    return ["", "clips", *(column.replace("_", " ") for column in columns)], rows


def write_evaluation(evaluation: Evaluation, path: Path) -> None:
    from monitor.outputs.page import Page  # matplotlib is slow to import
    from training.reports.figures import add_outcome

    card = evaluation.model.card
    page = Page(f"Evaluation of {card.name}")
    for note in evaluation.notes:
        page.paragraph(note)
    add_outcome(page, card.task, card.classes, evaluation.labels, evaluation.outputs)
    page.table(*summary_table(evaluation.summary()))
    page.save(path)


def write_predictions(path: Path, model: Model, corpus: Corpus, rows: Ints, outputs: Floats, every: Ints) -> int:
    """`file_name,prediction` for `every` clip; empty for those that are not among `rows`.

    A table's start, end, channel and track come between the two, if it has them. Returns the number of lines.
    """
    found = {row: model.prediction(output) for row, output in zip(rows.tolist(), outputs, strict=True)}
    found = {row: round(value, 4) if isinstance(value, float) else value for row, value in found.items()}
    parts = [name for name in vars(Segment()) if any(getattr(row.segment, name) for row, _ in corpus.listed)]
    if "end" in parts:
        parts = list(dict.fromkeys(["start", *parts]))
    wanted = set(every.tolist())
    lines = [
        (row.name, *(getattr(row.segment, name) for name in parts), found.get(clip))
        for row, clip in corpus.listed
        if clip in wanted
    ]
    write_csv(path, [("file_name", *parts, "prediction"), *lines])
    return len(lines)
