"""The readings that `live` keeps, and their sums by quarter of an hour, which keep long reports quick."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from monitor.model.scales import Scale
from monitor.places import history_file, waiting_history_folder
from monitor.storage import database
from monitor.storage.files import erase

if TYPE_CHECKING:
    from monitor.stream.reading import Reading

QUARTER_SECONDS = 900  # every time zone's hours start on a quarter
_PAGE_ROWS = 20_000  # an export lets go of the file this often, so that `live` can write
_PATIENCE_SECONDS = 0.5  # with a program that holds the history, before readings are set aside
_VERSION = 1
_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS readings (
        profile TEXT, time REAL, scale TEXT, calibrated INTEGER, value REAL, low REAL, high REAL, speech REAL,
        alert INTEGER, PRIMARY KEY (profile, time)
    ) WITHOUT ROWID""",
    """CREATE TABLE IF NOT EXISTS quarters (
        profile TEXT, start INTEGER, scale TEXT, calibrated INTEGER, count INTEGER, value REAL, low REAL,
        high REAL, alert INTEGER, PRIMARY KEY (profile, start, scale, calibrated)
    ) WITHOUT ROWID""",
    f"""CREATE TRIGGER IF NOT EXISTS summing AFTER INSERT ON readings BEGIN
        INSERT INTO quarters VALUES (
            new.profile, CAST(new.time / {QUARTER_SECONDS} AS INTEGER) * {QUARTER_SECONDS}, new.scale,
            new.calibrated, 1, new.value, new.low, new.high, new.alert
        ) ON CONFLICT (profile, start, scale, calibrated) DO UPDATE SET count = count + 1,
            value = value + new.value, low = low + new.low, high = high + new.high, alert = alert + new.alert;
    END""",
)

# What sound rows are like. SQLite hands out damaged ones without a word.
_Time = Annotated[float, msgspec.Meta(ge=0, le=4e10)]
_Figure = Annotated[float, msgspec.Meta(ge=-1e15, le=1e15)]
_Flag = Annotated[int, msgspec.Meta(ge=0, le=1)]
_Reading = tuple[_Time, Scale, _Flag, _Figure, _Figure, _Figure, _Figure, _Flag]
_Sums = tuple[_Time, Scale, _Flag, Annotated[int, msgspec.Meta(ge=1)], _Figure, _Figure, _Figure, int]

Row = tuple[Any, ...]


@dataclass(slots=True)
class Stretch:
    """The sums of the readings from `start` on, for one scale."""

    start: float
    scale: Scale
    calibrated: bool
    count: int
    value: float
    low: float
    high: float
    alert: int


class History:
    """One profile's part of the history file. Times are seconds since 1970, UTC."""

    def __init__(self, profile: str) -> None:
        self.profile = profile
        self.path = history_file()

    def row(self, reading: "Reading", time: float, *, calibrated: bool) -> Row:
        figures = reading.value, reading.low, reading.high, reading.speech, reading.alert
        return (self.profile, round(time, 3), reading.scale, calibrated, *figures)

    def save(self, rows: list[Row]) -> str | None:
        """Store rows, and any that were set aside. Returns a message if they too had to be set aside."""
        try:
            self._insert(self.path, rows)
            for waiting in self._waiting_files():
                with database.reading(waiting, _VERSION) as connection:
                    earlier = connection.execute("SELECT * FROM readings").fetchall() if connection else []
                if earlier:  # an empty one is still being written
                    self._insert(self.path, earlier)
                    erase(database.files_of(waiting))
        except database.BusyError as error:
            if rows:
                self._insert(waiting_history_folder() / f"{secrets.token_hex(8)}.db", rows)
            return f"{error} Until then, the newest readings wait beside it and are missing from reports."
        return None

    def catch_up(self) -> str | None:
        """Store the readings that were set aside, if there are any. Returns a message if they still have to wait."""
        return self.save([]) if self._waiting_files() else None

    def stretches(self, start: float, stop: float, *, by_minute: bool) -> list[Stretch]:
        query = "SELECT start, scale, calibrated, count, value, low, high, alert FROM quarters "
        query += "WHERE profile = ? AND start >= ? AND start < ? ORDER BY 1"
        if by_minute:
            query = "SELECT CAST(time / 60 AS INTEGER) * 60, scale, calibrated, count(), sum(value), sum(low), "
            query += "sum(high), sum(alert) FROM readings WHERE profile = ? AND time >= ? AND time < ? "
            query += "GROUP BY 1, 2, 3 ORDER BY 1"
        return [Stretch(*row) for row in self._select(_Sums, query, start, stop)]

    def latest_time(self) -> float | None:
        found = self._select(tuple[_Time], "SELECT time FROM readings WHERE profile = ? ORDER BY time DESC LIMIT 1")
        return found[0][0] if found else None

    def readings(self, start: float, stop: float) -> Iterator[Row]:
        """(time, scale, calibrated, value, low, high, speech, alert), in order."""
        query = "SELECT time, scale, calibrated, value, low, high, speech, alert FROM readings "
        query += "WHERE profile = ? AND time >= ? AND time < ? ORDER BY time LIMIT ?"
        while rows := self._select(_Reading, query, start, stop, _PAGE_ROWS):
            yield from rows
            if rows[-1][0] < start:
                raise database.damaged(self.path, "its readings are out of order")
            start = rows[-1][0] + 0.0005  # times are whole milliseconds

    def erase_profile(self) -> None:
        for path in (self.path, *self._waiting_files()):
            if path.exists():
                with database.writing(path, _SCHEMA, _VERSION) as connection:
                    for table in ("readings", "quarters"):
                        connection.execute(f"DELETE FROM {table} WHERE profile = ?", (self.profile,))

    @staticmethod
    def erase_all() -> None:
        erase([*database.files_of(history_file()), *waiting_history_folder().glob("*.db*")])
        with suppress(OSError):
            waiting_history_folder().rmdir()

    @staticmethod
    def _waiting_files() -> list[Path]:
        return sorted(waiting_history_folder().glob("*.db"))

    @staticmethod
    def _insert(path: Path, rows: list[Row]) -> None:
        with database.writing(path, _SCHEMA, _VERSION, busy_seconds=_PATIENCE_SECONDS) as connection:
            connection.executemany("INSERT OR IGNORE INTO readings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def _select(self, shape: Any, query: str, *values: float) -> list[Row]:
        with database.reading(self.path, _VERSION) as connection:
            rows = connection.execute(query, (self.profile, *values)).fetchall() if connection else []
        try:
            return msgspec.convert(rows, list[shape])
        except msgspec.ValidationError:
            raise database.damaged(self.path, "it holds values that no reading has") from None
