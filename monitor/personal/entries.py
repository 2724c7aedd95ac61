"""A profile's rows: how an entry is stored, and how damage to one is told. docs/storage.md has the format."""

import sqlite3
import zlib
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
import numpy as np

from monitor.features.markers import Markers
from monitor.frontend.settings import REVISION
from monitor.frontend.smile import ENERGY
from monitor.storage.database import DAMAGE, version_of
from monitor.units import FRAME_RATE, LLD_COUNT, Floats

SCHEMA = (
    """CREATE TABLE IF NOT EXISTS samples (
        id INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, kss INTEGER,
        microphone TEXT NOT NULL, seconds REAL NOT NULL, frames BLOB NOT NULL
    )""",
    # On pages of their own, so that a row which has vanished is missed.
    """CREATE TABLE IF NOT EXISTS checks (
        id INTEGER PRIMARY KEY, front_end_revision INTEGER NOT NULL, fields INTEGER NOT NULL, frames INTEGER NOT NULL,
        markers TEXT NOT NULL
    )""",
)
_KEPT_FRAMES = 1500  # of more speech, so many are drawn at random
_FIELDS = "id, time, kss, microphone, seconds"
_FIRST_REVISION = 1  # of the front end, in a profile of version 1
_MOST_ENTRIES = 100_000
_LARGEST_LLD = 1e12


@dataclass(frozen=True)
class ProfileEntry:
    """A check-in or, without `kss`, a calibration. `time` keeps the offset of the clock at that moment."""

    id: int
    time: datetime
    kss: int | None
    microphone: str
    seconds: float
    front_end_revision: int
    markers: Markers  # of the speech in its order; empty in an entry from version 1


@dataclass
class Survey:
    """`unchecked` entries look sound, but have lost their checksums."""

    entries: list[ProfileEntry] = field(default_factory=list)
    damaged: list[int] = field(default_factory=list)
    unchecked: list[int] = field(default_factory=list)


class _Check(NamedTuple):
    """A row of `checks`: `fields` and `frames` are checksums."""

    revision: int
    fields: int
    frames: int
    markers: str


def checkins_of(entries: Iterable[ProfileEntry]) -> tuple[tuple[float, int], ...]:
    """Their times in seconds since 1970, and their ratings."""
    return tuple((entry.time.timestamp(), entry.kss) for entry in entries if entry.kss)


def survey(connection: sqlite3.Connection, *, check_frames: bool | Container[int]) -> Survey:
    """Reads row by row, so that a damaged page costs only the entries on it. `check_frames` may name some entries."""
    found, checks = Survey(), {}
    with suppress(*DAMAGE):
        checks = {
            number: rest for number, *rest in connection.execute("SELECT * FROM checks WHERE typeof(id) = 'integer'")
        }
    for number in sorted({*_numbers(connection), *checks}):
        try:
            with_frames = check_frames if isinstance(check_frames, bool) else number in check_frames
            columns = f"{_FIELDS}, frames" if with_frames else f"{_FIELDS}, NULL"
            row = connection.execute(f"SELECT {columns} FROM samples WHERE id = ?", (number,)).fetchone()
            if row is not None or number in checks:
                check = _Check(*checks[number]) if number in checks else None
                found.entries.append(_checked(row[:-1], row[-1], check, with_frames))
                if number not in checks and version_of(connection) > 1:
                    found.unchecked.append(number)
        except (*DAMAGE, TypeError, ValueError, OverflowError, IndexError, msgspec.MsgspecError):
            found.damaged.append(number)
    return found


def frames(connection: sqlite3.Connection, number: int) -> Floats | None:
    row = connection.execute("SELECT frames FROM samples WHERE id = ?", (number,)).fetchone()
    return _unpack(row[0]) if row else None


def unordered(speech: Floats) -> Floats:
    """What is kept of frames. Sorting leaves no trace of the order, and parts each frame from its deltas."""
    rng = np.random.default_rng(len(speech))
    halves = [half[rng.permutation(len(half))[:_KEPT_FRAMES]] for half in np.hsplit(speech, 2)]
    return np.hstack([half[np.lexsort(half.T)] for half in halves])


def insert(
    connection: sqlite3.Connection, speech: Floats, markers: Markers, microphone: str, time: datetime, kss: int | None
) -> int:
    blob = unordered(speech).astype("<f4").tobytes()
    when = time if time.tzinfo else time.astimezone()
    values = (when.isoformat(timespec="seconds"), kss, microphone, len(speech) / FRAME_RATE, blob)
    number = connection.execute("INSERT INTO samples VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid or 0
    _add_checksum(connection, number, REVISION, markers)
    return number


def delete(connection: sqlite3.Connection, number: int) -> None:
    for table in ("samples", "checks", "hearings"):
        connection.execute(f"DELETE FROM {table} WHERE id = ?", (number,))


def copy(source: sqlite3.Connection, target: sqlite3.Connection, entry: ProfileEntry) -> None:
    row = source.execute(f"SELECT {_FIELDS}, frames FROM samples WHERE id = ?", (entry.id,)).fetchone()
    target.execute("INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?)", row)
    _add_checksum(target, entry.id, entry.front_end_revision, entry.markers)


def add_checksums(connection: sqlite3.Connection) -> None:
    """The migration from version 1."""
    for entry in survey(connection, check_frames=True).entries:
        _add_checksum(connection, entry.id, _FIRST_REVISION, Markers())


def _add_checksum(connection: sqlite3.Connection, number: int, revision: int, markers: Markers) -> None:
    *fields, blob = connection.execute(f"SELECT {_FIELDS}, frames FROM samples WHERE id = ?", (number,)).fetchone()
    text = msgspec.json.encode(markers).decode()
    values = (number, revision, _checksum(*fields, revision, text), zlib.crc32(blob), text)
    connection.execute("INSERT OR REPLACE INTO checks VALUES (?, ?, ?, ?, ?)", values)


def _checksum(*fields: object) -> int:
    return zlib.crc32(ascii(fields).encode())


def _numbers(connection: sqlite3.Connection) -> list[int]:
    """The ids that are there or, if the table cannot be listed, every id that was ever given."""
    try:
        return [int(number) for (number,) in connection.execute("SELECT id FROM samples")]
    except (*DAMAGE, TypeError, ValueError):
        (last,) = connection.execute("SELECT max(seq) FROM sqlite_sequence WHERE typeof(seq) = 'integer'").fetchone()
        if not last:
            raise sqlite3.DatabaseError("its entries cannot be listed") from None
        return list(range(1, min(last, _MOST_ENTRIES) + 1))


def _unpack(blob: bytes) -> Floats:
    return np.frombuffer(blob, "<f4").reshape(-1, 2 * LLD_COUNT)


def _checked(fields: tuple[Any, ...], blob: bytes, check: _Check | None, check_frames: bool) -> ProfileEntry:
    """Raises `ValueError` or `TypeError` for damage. Without checksums, it goes by what every entry is like."""
    number, time, kss, microphone, seconds = fields
    revision = check.revision if check else _FIRST_REVISION
    markers = msgspec.json.decode(check.markers, type=Markers) if check else Markers()
    entry = ProfileEntry(number, datetime.fromisoformat(time), kss, microphone, seconds, revision, markers)
    if check:
        sound = check.fields == _checksum(*fields, revision, check.markers)
        sound &= not check_frames or check.frames == zlib.crc32(blob)
    else:
        sound = entry.time.tzinfo is not None and kss in (None, *range(1, 10)) and isinstance(microphone, str)
        sound &= 0 < seconds < 1e6 and (not check_frames or _look_sound(_unpack(blob), seconds))
    if not sound:
        raise ValueError(f"entry {number} is damaged")
    return entry


def _look_sound(stored: Floats, seconds: float) -> bool:
    sort_keys = stored[:, LLD_COUNT - 1 :: LLD_COUNT]
    return bool(
        len(stored) == min(_KEPT_FRAMES, round(seconds * FRAME_RATE))
        and (np.abs(stored) < _LARGEST_LLD).all()
        and (stored[:, ENERGY] > 0).all()  # the masking noise is always there
        and (sort_keys[1:] >= sort_keys[:-1]).all()
    )
