"""A table of features that the user has computed: a row for each clip."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import numpy as np

from monitor.errors import SleepgaugeError
from monitor.units import Floats
from training.corpus.grids import as_number, find_table, may_count_thousands, plain
from training.corpus.rows import Columns, Row
from training.corpus.segments import SegmentColumns
from training.corpus.table import USUAL_GROUPS, USUAL_NAMES

MAX_BYTES = 512 * 2**20
MAX_FEATURES = 20_000
_NAME_COLUMNS = (*USUAL_NAMES["file"], "name")
_NO_FEATURES = ("", "frametime", "class", "unnamed0", "index")  # of openSMILE's and pandas' exports


@dataclass(frozen=True, eq=False)
class OwnFeatures:
    columns: tuple[str, ...]
    values: Floats  # (clips, columns)


def read_own_features(path: Path, rows: Sequence[Row], columns: Columns) -> OwnFeatures:
    """For the `rows` of a corpus. Columns that describe a clip, as its label and speaker do, are no features."""
    named = (plain(columns.file or ""), *_NAME_COLUMNS)[not columns.file :]
    found = find_table(path, "feature table", MAX_BYTES, lambda names: len(names) > 1 and bool({*names} & {*named}))
    if not found:
        raise SleepgaugeError(
            f"{path} has no header with the column 'file_name'. Add one, and a column for each feature."
        )
    titles, body = found
    header = [plain(title) for title in titles]
    name_at, segments = header.index(next(name for name in named if name in header)), SegmentColumns(header)
    given = [name for name in (*vars(columns).values(), *columns.groups) if isinstance(name, str)]
    others = {*named, *_NO_FEATURES, *USUAL_GROUPS, *map(plain, given)}.union(*USUAL_NAMES.values())
    places = [at for at, name in enumerate(header) if name not in others and at not in segments.places]
    names = tuple(titles[at] for at in places)
    if not 0 < len(set(names)) == len(names) <= MAX_FEATURES:
        raise SleepgaugeError(f"{path} needs 1 to {MAX_FEATURES} columns of features, each with a name of its own.")

    vectors: dict[str, Floats] = {}
    for number, cells in body:
        if not any(cells) or cells == titles:
            continue
        try:
            if len(cells) <= max(name_at, places[-1]) or any(cells[len(header) :]):
                raise ValueError("it has more or fewer cells than the header. Quote cells that hold a separator.")
            title = _name(cells[name_at]) + segments.read(cells).title
            vector = _numbers([cells[at] for at in places], names)
            if not np.array_equal(vectors.setdefault(title, vector), vector):
                raise ValueError(f"{title} has a row already. Give one row for each clip.")
        except ValueError as error:
            raise SleepgaugeError(f"{path}, row {number}: {error}") from None
    return OwnFeatures(names, _matched(path, vectors, rows))


def _name(cell: str) -> str:
    """Our own exports, like openSMILE's, put a name in single quotes."""
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == "'"
    return (unquote(cell[1:-1]) if is_quoted else cell).replace("\\", "/")


def _numbers(cells: list[str], names: Sequence[str]) -> Floats:
    try:
        values = np.array(cells, float)
    except ValueError:
        values = np.array([as_number(cell) for cell in cells])
        with_commas = [cell for cell in cells if "," in cell]
        if with_commas and all(map(may_count_thousands, with_commas)):
            raise ValueError(f"is the comma in '{with_commas[0]}' a decimal one? Write points.") from None
    if len(bad := np.flatnonzero(~(np.abs(values) < 1e30))):
        raise ValueError(f"'{cells[bad[0]]}' under {names[bad[0]]} is not a number. Fill it in, or remove the column.")
    return values.astype(np.float32)


def _matched(path: Path, vectors: dict[str, Floats], rows: Sequence[Row]) -> Floats:
    """By the name as the labels have it or, if that is unique on both sides, without its folders."""
    titles = [row.title.replace("\\", "/") for row in rows]
    if not vectors.keys() >= set(titles):
        short = {PurePosixPath(title).name: vector for title, vector in vectors.items()}
        bare = [PurePosixPath(title).name for title in titles]
        if len(short) == len(vectors) and len(set(bare)) == len(bare):
            vectors, titles = short, bare
    if missing := [title for title in titles if title not in vectors]:
        raise SleepgaugeError(
            f"{path} has no row for {len(missing)} of the clips, such as {missing[0]}. Name each as the labels do."
        )
    return np.stack([vectors[title] for title in titles])
