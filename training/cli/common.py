"""What training's commands share: workers and columns from options, and tables on the terminal."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager

from rich.console import Console

from monitor.outputs.text import printable
from training.cli.options import COLUMN_ROLES
from training.corpus.rows import Columns
from training.reports.summary import Cell
from training.work.cache import LIMIT_GIGABYTES
from training.work.workers import Workers, open_workers

_LONG_TITLE = 12


def workers_for(options: Namespace) -> AbstractContextManager[Workers]:
    console = Console(stderr=True)
    limit = LIMIT_GIGABYTES if options.cache_limit is None else options.cache_limit
    return open_workers(
        jobs=options.jobs, scheduler=options.scheduler, cache=options.cache, console=console, cache_gigabytes=limit
    )


def columns_for(options: Namespace) -> Columns:
    named = {role: getattr(options, f"{role}_column") for role in COLUMN_ROLES}
    return Columns(**named, groups=tuple(options.group_column))


def print_table(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
    """A cell that is a pair has its second part on a line of its own. Long titles take two lines."""
    titles = [tuple(name.rsplit(" ", 1)) if len(name) > _LONG_TITLE and " " in name else name for name in header]
    lines = []
    for row in (titles, *rows):
        lines.append([printable(cell if isinstance(cell, str) else cell[0]) for cell in row])
        if not all(isinstance(cell, str) for cell in row):
            lines.append(["" if isinstance(cell, str) else printable(cell[1]) for cell in row])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *rest in lines:
        print("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:], strict=True)]).rstrip())
