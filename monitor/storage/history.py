"""The history: the readings that `live` keeps, with the sums and alerts that make reports exact and quick."""

import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from monitor.places import history_file, waiting_history_folder
from monitor.shifts.log import Episode, Span
from monitor.shifts.shift import DAY_SECONDS, Shift, split
from monitor.storage import database, history_rows, history_version1
from monitor.storage.files import erase
from monitor.storage.history_rows import FINE_SECONDS, INSERTS, QUARTER_SECONDS, SCHEMA, VERSION, Row, Time, Values

_PAGE_ROWS = 20_000  # an export lets go of the file this often, so that `live` can write
_PATIENCE_SECONDS = 0.5  # with a program that holds the history, before readings are set aside
_MILLISECOND = 0.001  # the times of readings are whole ones


class History:
    """One profile's part of the history file. Times are seconds since 1970, UTC."""

    def __init__(self, profile: str) -> None:
        self.profile = profile
        self.path = history_file()

    def save(self, rows: list[Row]) -> str | None:
        """Store rows, and any that were set aside. Returns a message if they too had to be set aside."""
        try:
            _insert(self.path, rows)
            for waiting in _waiting_files():
                with _writing(waiting, _PATIENCE_SECONDS) as connection:
                    earlier = [
                        (table, row) for table in INSERTS for row in connection.execute(f"SELECT * FROM {table}")
                    ]
                if earlier:  # an empty one is still being written
                    _insert(self.path, earlier)
                    erase(database.files_of(waiting))
        except database.BusyError as error:
            if rows:
                _insert(waiting_history_folder() / f"{secrets.token_hex(8)}.db", rows)
            return f"{error} Until then, the newest readings wait beside it and are missing from reports."
        return None

    def store_waiting(self) -> str | None:
        """Store the rows that were set aside, if there are any. Returns a message if they still have to wait."""
        return self.save([]) if _waiting_files() else None

    def catch_up(self, say: Callable[[str], None]) -> None:
        """Call this before reading shifts: it stores what was set aside, and sums what version 1 left."""
        if message := self.store_waiting():
            say(message)
        with database.reading(self.path, VERSION) as connection:
            outdated = connection is not None and database.version_of(connection) < VERSION
        if outdated:
            _insert(self.path, [], database.BUSY_SECONDS)
        for (until,) in self._select(tuple[Time], "SELECT until FROM unsummed WHERE profile = ?"):
            say("Summing up the history of an earlier version. This happens once.")
            for rows in history_version1.summed(self.profile, self.readings(0, until + _MILLISECOND / 2)):
                _insert(self.path, rows, database.BUSY_SECONDS)
            with _writing(self.path) as connection:
                connection.execute("DELETE FROM unsummed WHERE profile = ?", (self.profile,))

    def is_empty(self) -> bool:
        query = "SELECT time FROM readings WHERE profile = ? LIMIT 1"
        return not self._select(tuple[Time], query, since_version=1) and self.end() is None

    def end(self) -> float | None:
        """Of the latest use."""
        query = "SELECT end FROM spans WHERE profile = ? AND step = ? ORDER BY start DESC LIMIT 1"
        found = self._select(tuple[Time], query, QUARTER_SECONDS)
        return found[0][0] if found else None

    def shifts(self, start: float, stop: float) -> list[Shift]:
        """Those that began in that time, each one whole."""
        margin = 2 * DAY_SECONDS
        while True:
            times = start - 2 * DAY_SECONDS, stop + margin
            found = [one for one in split(self.spans(*times), self._episodes(*times)) if start <= one.start < stop]
            if not found or found[-1].end < times[1] - DAY_SECONDS:
                return found
            margin *= 4

    def latest_shift(self) -> Shift | None:
        end, reach = self.end(), DAY_SECONDS
        while end is not None and reach < 4 * end:
            if found := self.shifts(end - reach, end):
                return found[-1]
            reach *= 4
        return None

    def in_detail(self, shift: Shift) -> list[Span]:
        return self.spans(shift.start, shift.end - _MILLISECOND, FINE_SECONDS)

    def spans(self, start: float, stop: float, step_seconds: int = QUARTER_SECONDS) -> list[Span]:
        query = "SELECT start, end, scale, calibrated, speech, read, value, low, high, peak, unread FROM spans "
        query += "WHERE profile = ? AND step = ? AND start >= ? AND start < ? ORDER BY start"
        rows = self._select(history_rows.SpanShape, query, step_seconds, start, stop)
        decode = history_rows.UNREAD.decode
        with self._checking():
            return [
                Span(first, last, scale, bool(calibrated), speech, read, value, low, high, peak, decode(unread))
                for first, last, scale, calibrated, speech, read, value, low, high, peak, unread in rows
            ]

    def readings(self, start: float, stop: float) -> Iterator[Values]:
        """(time, scale, calibrated, value, low, high, speech, alert), in order."""
        query = "SELECT time, scale, calibrated, value, low, high, speech, alert FROM readings "
        query += "WHERE profile = ? AND time >= ? AND time < ? ORDER BY time LIMIT ?"
        while rows := self._select(history_rows.ReadingShape, query, start, stop, _PAGE_ROWS, since_version=1):
            yield from rows
            if rows[-1][0] < start:
                raise database.damaged(self.path, "its readings are out of order")
            start = rows[-1][0] + _MILLISECOND / 2

    def erase_profile(self) -> None:
        for path in (self.path, *_waiting_files()):
            if path.exists():
                with _writing(path) as connection:
                    for table in (*INSERTS, "unsummed"):
                        connection.execute(f"DELETE FROM {table} WHERE profile = ?", (self.profile,))

    @staticmethod
    def erase_all() -> None:
        erase([*database.files_of(history_file()), *waiting_history_folder().glob("*.db*")])
        with suppress(OSError):
            waiting_history_folder().rmdir()

    def _episodes(self, start: float, stop: float) -> list[Episode]:
        query = "SELECT start, end, scale, peak FROM alerts WHERE profile = ? AND start >= ? AND start < ?"
        return [Episode(*row) for row in self._select(history_rows.AlertShape, query, start, stop)]

    def _select(self, shape: Any, query: str, *values: float, since_version: int = VERSION) -> list[Values]:
        with database.reading(self.path, VERSION) as connection:
            if connection is None or database.version_of(connection) < since_version:
                return []
            rows = connection.execute(query, (self.profile, *values)).fetchall()
        with self._checking():
            return msgspec.convert(rows, list[shape])

    @contextmanager
    def _checking(self) -> Iterator[None]:
        try:
            yield
        except msgspec.MsgspecError:
            raise database.damaged(self.path, "it holds values that no reading has") from None


def _waiting_files() -> list[Path]:
    return sorted(waiting_history_folder().glob("*.db"))


@contextmanager
def _writing(path: Path, busy_seconds: float = database.BUSY_SECONDS) -> Iterator[sqlite3.Connection]:
    with database.writing(path, SCHEMA, VERSION, busy_seconds=busy_seconds) as connection:
        if database.version_of(connection) == 1:
            history_version1.upgrade(connection)
        yield connection


def _insert(path: Path, rows: list[Row], busy_seconds: float = _PATIENCE_SECONDS) -> None:
    with _writing(path, busy_seconds) as connection:
        for table, statement in INSERTS.items():
            connection.executemany(statement, (values for name, values in rows if name == table))
