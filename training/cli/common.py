"""What training's commands share: workers and columns from options, and tables on the terminal."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager

from rich.console import Console

from monitor.outputs.text import printable
from training.corpus.rows import Columns
from training.work.workers import Workers, open_workers


def workers_for(options: Namespace) -> AbstractContextManager[Workers]:
    console = Console(stderr=True)
    return open_workers(jobs=options.jobs, scheduler=options.scheduler, cache=options.cache, console=console)


def columns_for(options: Namespace) -> Columns:
    return Columns(
        options.file_column, options.label_column, options.speaker_column, options.partition_column, options.day_column
    )


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *rest in cells:
        print("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]))
