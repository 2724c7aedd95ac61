"""Tables as rows of text, whatever their format and separator."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from monitor.errors import SleepgaugeError
from monitor.storage.text import check_size, read_text

SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 50  # titles and notes may stand above it

type Grid = Iterator[tuple[int, list[str]]]  # numbered rows of cells


def as_number(cell: str) -> float:
    """With a decimal point or comma. NaN if it is none."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def may_count_thousands(cell: str) -> bool:
    """Whether its comma might not be a decimal one."""
    return re.fullmatch(r"[-\N{MINUS SIGN}]?[1-9]\d{0,2},\d{3}", cell) is not None


def plain(name: str) -> str:
    """A column's name as it is compared."""
    return re.sub(r"[\W_]", "", name.casefold())


def find_table(
    path: Path, what: str, max_bytes: int, is_header: Callable[[list[str]], bool]
) -> tuple[list[str], Grid] | None:
    """The first row whose plain names `is_header` accepts, and the rows under it."""
    found = []
    for grid in _grids(path, what, max_bytes):
        for _, cells in islice(grid, _HEADER_WITHIN_ROWS):
            if is_header([plain(cell) for cell in cells]):
                found.append((cells, grid))
                break
    if len(found) > 1:
        raise SleepgaugeError(f"{path} has a {what} on more than one sheet. Save the right sheet on its own.")
    return found[0] if found else None


def _grids(path: Path, what: str, max_bytes: int) -> Iterator[Grid]:
    """Each way to read the file as a table: a workbook's sheets, or text under each separator."""
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        check_size(path, what, max_bytes)
        yield from _sheets(path)
        return
    text = read_text(path, what, max_bytes)
    csv.field_size_limit(max(csv.field_size_limit(), max_bytes))  # an open quote makes one cell of the rest
    yield from (_rows(text, separator) for separator in SEPARATORS if separator in text)


def _rows(text: str, separator: str) -> Grid:
    reader, line = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), 1
    for row in reader:
        yield line, [cell.strip() for cell in row]
        line = reader.line_num + 1


def _sheets(path: Path) -> Iterator[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook  # a native library that only workbooks need

    try:
        book = CalamineWorkbook.from_path(path)
        for name in book.sheet_names:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            yield ((number, [_text(cell) for cell in row]) for number, row in enumerate(rows, 1))
    except CalamineError as error:
        raise SleepgaugeError(f"{path} cannot be read as a table ({error}). Save it again as CSV.") from None


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).strip()
