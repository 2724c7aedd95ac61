"""Label tables: CSV, TSV or a spreadsheet."""

import csv
import io
import os
import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from monitor.errors import SleepgaugeError
from monitor.storage.text import check_size, read_text
from training.corpus.rows import Columns, Listing, Row
from training.corpus.segments import SegmentColumns

MAX_TABLE_BYTES = 16 * 2**20
_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 50  # titles and notes may stand above it
_USUAL_NAMES = {
    "file": ("filename", "file", "path", "filepath", "audio", "wav"),
    "label": ("label", "kss"),
    "speaker": ("speaker", "speakerid", "subject", "subjectid", "participant", "participantid"),
    "partition": ("partition", "split", "set", "subset"),
    "day": ("day",),
}

_Grid = list[tuple[int, list[str]]]  # numbered rows of cells


def read_table(
    path: Path, columns: Columns, audio_folder: Path | None = None, *, labels_optional: bool = False
) -> Listing:
    """The rows under the first header that names a file and a label. Paths are relative to the table.

    With `labels_optional`, a speaker and a day will do in place of the label.
    """
    wanted = {role: (_plain(name),) if name else _USUAL_NAMES[role] for role, name in asdict(columns).items()}
    found = []
    for grid in _grids(path):
        for at, (_, cells) in enumerate(grid[:_HEADER_WITHIN_ROWS]):
            header = [_plain(cell) for cell in cells]
            named = {role for role, names in wanted.items() if set(names) & set(header)}
            if {"file", "label"} <= named or (labels_optional and {"file", "speaker", "day"} <= named):
                found.append((header, grid[at:]))
                break
    if not found:
        raise SleepgaugeError(
            f"{path} has no header with the columns '{columns.file or 'file_name'}' and "
            f"'{columns.label or 'label'}'. Add one, or name yours with --file-column and --label-column. "
            'If it is there, look for a quote (") above or in it that is not closed.'
        )
    if len(found) > 1:
        raise SleepgaugeError(f"{path} has labels on more than one sheet. Save the right sheet on its own.")
    header, body = found[0]
    places: dict[str, int] = {}
    for role, names in wanted.items():
        name = next((name for name in names if name in header), None)
        if name is None and getattr(columns, role) and not (labels_optional and role in ("label", "day")):
            raise SleepgaugeError(f"{path} has no column '{getattr(columns, role)}'. Check --{role}-column.")
        if name and header.count(name) > 1:
            raise SleepgaugeError(f"{path} has two columns named '{name}'. Rename or remove one.")
        if name:
            places[role] = header.index(name)

    listing = Listing([], path, says_kss="label" in places and header[places["label"]] == "kss")
    segments = SegmentColumns(["" if at in places.values() else name for at, name in enumerate(header)])
    for number, cells in body:
        if swallowed := _swallowed_row(cells, places["file"], audio_folder or path.parent):
            listing.problems.append(
                f'row {number}: a quote (") is not closed, and swallows the rows from {swallowed} on. '
                "Close it or remove it."
            )
        elif not any(cells) or [_plain(cell) for cell in cells] == header:
            continue
        elif any(cells[len(header) :]):
            listing.problems.append(f"row {number}: more cells than the header. Quote cells that hold a separator.")
        elif len(cells) <= max(places.values()) and len(cells) < len(header) - 1:
            listing.problems.append(f"row {number}: fewer cells than the header. Complete the row or remove it.")
        else:
            cell = {role: cells[at] if at < len(cells) else "" for role, at in places.items()}
            name, label = cell.pop("file"), cell.pop("label", "")
            audio = (audio_folder or path.parent) / name.replace("\\", "/")
            try:
                listing.rows.append(
                    Row(f"row {number}", name, audio.absolute(), label, segment=segments.read(cells), **cell)
                )
            except ValueError as error:
                listing.problems.append(f"row {number}: {error}")
    return listing


def _swallowed_row(cells: list[str], file_column: int, folder: Path) -> str | None:
    """The first file that is named on a later line of a cell, where a row would name it. Notes may span lines."""
    own = cells[file_column] if file_column < len(cells) else ""
    for line in (line for cell in cells for line in cell.split("\n")[1:]):
        for separator in _SEPARATORS:
            pieces = line.split(separator)
            name = pieces[file_column].strip(' "') if len(pieces) > max(1, file_column) else ""
            if name and (os.path.isfile(folder / name) or os.path.splitext(name)[1] == os.path.splitext(own)[1] != ""):
                return name
    return None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _grids(path: Path) -> Iterator[_Grid]:
    """Each way to read the file as a table: a workbook's sheets, or text under each separator."""
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        yield from _sheets(path)
        return
    text = read_text(path, "label table", MAX_TABLE_BYTES)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TABLE_BYTES))  # an open quote makes one cell of the rest
    for separator in _SEPARATORS:
        if separator in text:
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            grid, line = [], 1
            for row in reader:
                grid.append((line, [_text(cell) for cell in row]))
                line = reader.line_num + 1
            yield grid


def _sheets(path: Path) -> Iterator[_Grid]:
    from python_calamine import CalamineError, CalamineWorkbook  # a native library that only workbooks need

    check_size(path, "label table", MAX_TABLE_BYTES)
    try:
        book = CalamineWorkbook.from_path(path)
        for name in book.sheet_names:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            yield [(number, [_text(cell) for cell in row]) for number, row in enumerate(rows, 1)]
    except CalamineError as error:
        raise SleepgaugeError(f"{path} cannot be read as a table ({error}). Save it again as CSV.") from None


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).strip()
