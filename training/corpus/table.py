"""Label tables: CSV, TSV or a spreadsheet."""

import math
import os
from dataclasses import replace
from pathlib import Path

from monitor.errors import SleepgaugeError
from training.corpus.grids import SEPARATORS, find_table, plain
from training.corpus.rows import Columns, Listing, Row
from training.corpus.segments import SegmentColumns
from training.corpus.visits import hour_of_day

MAX_TABLE_BYTES = 16 * 2**20
USUAL_NAMES = {
    "file": ("filename", "file", "path", "filepath", "audio", "wav"),
    "label": ("label", "kss"),
    "speaker": ("speaker", "speakerid", "subject", "subjectid", "participant", "participantid"),
    "partition": ("partition", "split", "set", "subset"),
    "day": ("day",),
    "visit": ("visit", "visitid", "session", "sessionid"),
    "time": ("time", "visittime", "timeofday", "datetime", "timestamp"),
}
USUAL_GROUPS = ("sex", "gender")
_DESCRIBING = ("visit", "time")  # a short row may lack them


def read_table(
    path: Path, columns: Columns, audio_folder: Path | None = None, *, labels_optional: bool = False
) -> Listing:
    """The rows under the first header that names a file and a label. Paths are relative to the table.

    With `labels_optional`, a speaker and a day will do in place of the label.
    """
    wanted = {role: (plain(own),) if (own := getattr(columns, role)) else usual for role, usual in USUAL_NAMES.items()}

    def is_header(names: list[str]) -> bool:
        named = {role for role, own in wanted.items() if set(own) & set(names)}
        return {"file", "label"} <= named or (labels_optional and {"file", "speaker", "day"} <= named)

    if not (found := find_table(path, "label table", MAX_TABLE_BYTES, is_header)):
        raise SleepgaugeError(
            f"{path} has no header with the columns '{columns.file or 'file_name'}' and "
            f"'{columns.label or 'label'}'. Add one, or name yours with --file-column and --label-column. "
            'If it is there, look for a quote (") above or in it that is not closed.'
        )
    header, body = [plain(cell) for cell in found[0]], found[1]
    places, groups = _places(path, header, wanted, columns, among_others=labels_optional)
    last_needed = max(at for role, at in places.items() if role not in _DESCRIBING)
    listing = Listing([], path, says_kss="label" in places and header[places["label"]] == "kss")
    segments = SegmentColumns(["" if at in places.values() else name for at, name in enumerate(header)])
    bad_times: list[str] = []
    for number, cells in body:
        if swallowed := _swallowed_row(cells, places["file"], audio_folder or path.parent):
            listing.problems.append(
                f'row {number}: a quote (") is not closed, and swallows the rows from {swallowed} on. '
                "Close it or remove it."
            )
        elif not any(cells) or [plain(cell) for cell in cells] == header:
            continue
        elif any(cells[len(header) :]):
            listing.problems.append(f"row {number}: more cells than the header. Quote cells that hold a separator.")
        elif len(cells) <= last_needed and len(cells) < len(header) - 1:
            listing.problems.append(f"row {number}: fewer cells than the header. Complete the row or remove it.")
        else:
            cells += [""] * (len(header) - len(cells))
            cell = {role: cells[at] for role, at in places.items()}
            name, label, hour = cell.pop("file"), cell.pop("label", ""), math.nan
            try:
                hour = hour_of_day(cell.pop("time", ""))
            except ValueError as error:
                bad_times.append(f"row {number}: {error}")
            audio = ((audio_folder or path.parent) / name.replace("\\", "/")).absolute()
            own = {group: cells[at] for group, at in groups.items()}
            try:
                segment = segments.read(cells)
                listing.rows.append(
                    Row(f"row {number}", name, audio, label, segment=segment, hour=hour, groups=own, **cell)
                )
            except ValueError as error:
                listing.problems.append(f"row {number}: {error}")
    if bad_times and not columns.time:  # a column of that name may mean something else
        listing.notes.append(f"The time column is not used. In {bad_times[0]}")
        return replace(listing, rows=[replace(row, hour=math.nan) for row in listing.rows])
    return replace(listing, problems=listing.problems + bad_times)


def _places(
    path: Path, header: list[str], wanted: dict[str, tuple[str, ...]], columns: Columns, *, among_others: bool
) -> tuple[dict[str, int], dict[str, int]]:
    """The column of each role, and of each grouping."""

    def place(names: tuple[str, ...], given: str | None, role: str) -> int | None:
        name = next((name for name in names if name in header), None)
        if name is None and given and not (among_others and role not in ("file", "speaker", "partition")):
            raise SleepgaugeError(f"{path} has no column '{given}'. Check --{role}-column.")
        if name and header.count(name) > 1:
            raise SleepgaugeError(f"{path} has two columns named '{name}'. Rename or remove one.")
        return header.index(name) if name else None

    places = {role: place(names, getattr(columns, role), role) for role, names in wanted.items()}
    groups = {
        name: place((plain(name),), name if columns.groups else None, "group")
        for name in columns.groups or USUAL_GROUPS
    }
    return (
        {role: at for role, at in places.items() if at is not None},
        {name: at for name, at in groups.items() if at is not None and at != places["label"]},
    )


def _swallowed_row(cells: list[str], file_column: int, folder: Path) -> str | None:
    """The first file that is named on a later line of a cell, where a row would name it. Notes may span lines."""
    own = cells[file_column] if file_column < len(cells) else ""
    for line in (line for cell in cells for line in cell.split("\n")[1:]):
        for separator in SEPARATORS:
            pieces = line.split(separator)
            name = pieces[file_column].strip(' "') if len(pieces) > max(1, file_column) else ""
            if name and (os.path.isfile(folder / name) or os.path.splitext(name)[1] == os.path.splitext(own)[1] != ""):
                return name
    return None
