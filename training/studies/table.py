"""A study's tables: as CSV, on its page and as text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from monitor.outputs.page import Page
from monitor.outputs.text import write_csv
from training.reports import summary
from training.scoring.estimate import Estimate

_MOST_COLUMNS = 7  # a wider table is shown in pieces, each with the first column

type Cell = Estimate | str | int | float


@dataclass
class Table:
    name: str
    title: str
    rows: list[dict[str, Cell]] = field(default_factory=list)
    note: str = ""

    @property
    def header(self) -> list[str]:
        return list(self.rows[0])

    def pieces(self, *, intervals: bool) -> Iterator[summary.TextTable]:
        first, *rest = self.header
        size = -(-len(rest) // -(-len(rest) // (_MOST_COLUMNS - 1)))
        for start in range(0, len(rest), size):
            names = [first, *rest[start : start + size]]
            yield names, [[_shown(row[name], intervals=intervals) for name in names] for row in self.rows]

    def write(self, folder: Path, page: Page) -> None:
        """As a CSV file, and into the page."""
        write_csv(folder / f"{self.name}.csv", self._csv_rows())
        page.heading(self.title)
        if self.note:
            page.paragraph(self.note)
        for piece in self.pieces(intervals=True):
            page.table(*piece)

    def _csv_rows(self) -> Iterator[list[object]]:
        wide = [any(isinstance(row[name], Estimate) for row in self.rows) for name in self.header]
        suffixes = [("", "_low", "_high") if is_wide else ("",) for is_wide in wide]
        yield [name.replace(" ", "_") + end for name, ends in zip(self.header, suffixes, strict=True) for end in ends]
        for row in self.rows:
            cells: list[object] = []
            for cell, ends in zip(row.values(), suffixes, strict=True):
                cells += [cell.value, *cell.interval] if isinstance(cell, Estimate) else [cell, "", ""][: len(ends)]
            yield [round(cell, 5) if isinstance(cell, float) else cell for cell in cells]


def _shown(cell: Cell, *, intervals: bool) -> summary.Cell:
    if isinstance(cell, Estimate):
        return summary.with_interval(cell.value, cell.interval) if intervals else summary.figure_text(cell.value)
    return summary.figure_text(cell) if isinstance(cell, float) else str(cell)
