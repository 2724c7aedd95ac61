"""Users' text stays text: in a terminal and in a spreadsheet."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from monitor.storage.files import replacing

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA_STARTS = ("=", "+", "-", "@")


def printable(text: str) -> str:
    """With control characters spelled out, so that a name cannot steer the terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def write_rows(file: TextIO, rows: Iterable[Iterable[object]], *, separator: str = ",") -> None:
    """CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return "" if value != value else value
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text

    csv.writer(file, delimiter=separator, lineterminator="\n").writerows(map(cell, row) for row in rows)


def write_csv(path: Path, rows: Iterable[Iterable[object]], *, private: bool = False) -> None:
    with (
        replacing(path, 0o600 if private else 0o666) as scratch,
        scratch.open("w", encoding="utf-8", newline="") as file,
    ):
        write_rows(file, rows)
