"""Predictions pooled over a study's splits, their scores with intervals, and tables of those."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from monitor.outputs.page import Page
from monitor.outputs.text import write_csv
from monitor.units import Floats, Ints
from training.fitting import metrics
from training.fitting.experiment import Experiment, Fit

PARTS = ("devel", "test")


@dataclass(frozen=True)
class Estimate:
    """A score. Its bootstrap interval is computed only if a table shows it."""

    metric: Callable[[Ints], float]
    speakers: NDArray[np.str_]
    resamples: int

    @cached_property
    def value(self) -> float:
        return self.metric(np.arange(len(self.speakers))) if len(self.speakers) else np.nan

    @cached_property
    def interval(self) -> tuple[float, float]:
        return metrics.interval(self.metric, self.speakers, self.resamples)

    @property
    def rank(self) -> float:
        return float(np.nan_to_num(self.value, nan=-1))


class Pool:
    """The splits of a study: the corpus's partitions, or else the folds of a cross-validation."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        plan = experiment.plan(chooses=True)
        self.splits = plan.folds or [plan.final]
        self.method = "the corpus's own partitions"
        if plan.folds:
            self.method = f"{plan.method}, pooled; in each fold a third of the training data serves as devel"
        self.rows: dict[str, Ints] = {
            part: np.concatenate([getattr(split, part) for split in self.splits]) for part in PARTS
        }

    def labels(self, part: str) -> Floats:
        return self.experiment.corpus.labels[self.rows[part]]

    def outputs(self, fits: Sequence[Sequence[Fit]], part: str) -> Floats:
        """Finished outputs, from the systems to fuse in each split."""
        pooled = [np.concatenate([getattr(own[at], part) for own in fits]) for at in range(len(fits[0]))]
        return self.experiment.problem.finish(pooled, self.rows["devel"])

    def estimate(self, outputs: Sequence[Floats], part: str, metric: str) -> Estimate:
        """The mean score of one or more sets of finished outputs."""
        known = ~np.isnan(self.labels(part))
        labels, kept = self.labels(part)[known], [one[known] for one in outputs]
        experiment = self.experiment

        def score(rows: Ints) -> float:
            return float(
                np.mean([metrics.score(metric, experiment.recipe.task, labels[rows], one[rows]) for one in kept])
            )

        return Estimate(score, experiment.corpus.speakers[self.rows[part][known]], experiment.recipe.study.resamples)

    def describe(self) -> str:
        corpus = self.experiment.corpus
        unit = "speakers" if len(np.unique(corpus.speakers)) > 1 else "clips"
        return (
            f"{len(corpus.clips)} clips, split by {self.method}. Devel chooses the settings, so its figures are "
            f"optimistic. Under each figure is its 95% bootstrap interval over {unit}."
        )


Cell = Estimate | str | int | float


@dataclass
class Table:
    name: str
    title: str
    rows: list[dict[str, Cell]] = field(default_factory=list)

    @property
    def header(self) -> list[str]:
        return list(self.rows[0])

    def text_rows(self) -> list[list[str]]:
        return [[_text(cell) for cell in row.values()] for row in self.rows]

    def write(self, folder: Path, page: Page) -> None:
        """As a CSV file, and into the page."""
        write_csv(folder / f"{self.name}.csv", self._csv_rows())
        page.heading(self.title)
        cells = [
            [
                (_text(c), " to ".join(map(_text, c.interval))) if isinstance(c, Estimate) else _text(c)
                for c in row.values()
            ]
            for row in self.rows
        ]
        page.table(self.header, cells)

    def _csv_rows(self) -> Iterator[list[object]]:
        wide = [any(isinstance(row[name], Estimate) for row in self.rows) for name in self.header]
        suffixes = [("", "_low", "_high") if is_wide else ("",) for is_wide in wide]
        yield [name.replace(" ", "_") + end for name, ends in zip(self.header, suffixes, strict=True) for end in ends]
        for row in self.rows:
            cells: list[object] = []
            for cell, ends in zip(row.values(), suffixes, strict=True):
                cells += [cell.value, *cell.interval] if isinstance(cell, Estimate) else [cell, "", ""][: len(ends)]
            yield [round(cell, 5) if isinstance(cell, float) else cell for cell in cells]


def _text(cell: Cell) -> str:
    value = cell.value if isinstance(cell, Estimate) else cell
    return f"{value:.3f}".replace("nan", "-") if isinstance(value, float) else str(value)
