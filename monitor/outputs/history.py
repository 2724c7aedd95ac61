"""The readings that `live` keeps, and their sums by quarter of an hour, which keep long reports quick."""

import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from monitor.database import erase, transaction
from monitor.errors import SleepgaugeError
from monitor.places import data_folder
from monitor.stream.reading import Reading

QUARTER_SECONDS = 900  # every time zone's hours start on a quarter
_SAVE_SECONDS = 5.0
_MAX_WAITING = 20_000  # readings held while the disk refuses them
_CLOSE_SECONDS = 0.8
_PAGE_ROWS = 20_000  # an export lets go of the file this often, so that `live` can write
_VERSION = 1
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS readings (
    profile TEXT, time REAL, scale TEXT, calibrated INTEGER, value REAL, low REAL, high REAL, speech REAL,
    alert INTEGER, PRIMARY KEY (profile, time)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS quarters (
    profile TEXT, start INTEGER, scale TEXT, calibrated INTEGER, count INTEGER, value REAL, low REAL,
    high REAL, alert INTEGER, PRIMARY KEY (profile, start, scale, calibrated)
) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS summing AFTER INSERT ON readings BEGIN
    INSERT INTO quarters VALUES (
        new.profile, CAST(new.time / {QUARTER_SECONDS} AS INTEGER) * {QUARTER_SECONDS}, new.scale,
        new.calibrated, 1, new.value, new.low, new.high, new.alert
    ) ON CONFLICT (profile, start, scale, calibrated) DO UPDATE SET count = count + 1,
        value = value + new.value, low = low + new.low, high = high + new.high, alert = alert + new.alert;
END"""

Row = tuple[Any, ...]


@dataclass(slots=True)
class Stretch:
    """The sums of the readings from `start` on, for one scale."""

    start: float
    scale: str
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
        self.path: Path = data_folder() / "history.db"

    def row(self, reading: Reading, time: float, *, calibrated: bool) -> Row:
        figures = reading.value, reading.low, reading.high, reading.speech, reading.alert
        return (self.profile, round(time, 3), reading.scale, calibrated, *figures)

    def save(self, rows: list[Row]) -> None:
        with self._open() as database:
            database.executemany("INSERT OR IGNORE INTO readings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def stretches(self, start: float, stop: float, *, by_minute: bool) -> list[Stretch]:
        query = "SELECT start, scale, calibrated, count, value, low, high, alert FROM quarters "
        query += "WHERE profile = ? AND start >= ? AND start < ? ORDER BY 1"
        if by_minute:
            query = "SELECT CAST(time / 60 AS INTEGER) * 60, scale, calibrated, count(), sum(value), sum(low), "
            query += "sum(high), sum(alert) FROM readings WHERE profile = ? AND time >= ? AND time < ? "
            query += "GROUP BY 1, 2, 3 ORDER BY 1"
        return [Stretch(*row) for row in self._select(query, start, stop)]

    def latest_time(self) -> float | None:
        found = self._select("SELECT max(time) FROM readings WHERE profile = ?")
        return found[0][0] if found else None

    def readings(self, start: float, stop: float) -> Iterator[Row]:
        """(time, scale, calibrated, value, low, high, speech, alert), in order."""
        query = "SELECT * FROM readings WHERE profile = ? AND time >= ? AND time < ? ORDER BY time LIMIT ?"
        while rows := self._select(query, start, stop, _PAGE_ROWS):
            yield from (row[1:] for row in rows)
            start = rows[-1][1] + 0.0005  # times are whole milliseconds

    def erase_profile(self) -> None:
        if self.path.exists():
            with self._open() as database:
                for table in ("readings", "quarters"):
                    database.execute(f"DELETE FROM {table} WHERE profile = ?", (self.profile,))

    def erase_all(self) -> bool:
        return erase(self.path)

    def _select(self, query: str, *values: float) -> list[Row]:
        if not self.path.exists():
            return []
        with self._open() as database:
            return database.execute(query, (self.profile, *values)).fetchall()

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self.path, _SCHEMA, _VERSION)


class Recorder:
    """Saves readings that have a value every few seconds, on a thread, so that the disk never stops the gauge."""

    def __init__(self, history: History, report: Callable[[str], None]) -> None:
        self._history = history
        self._report = report
        self._waiting: deque[Row] = deque(maxlen=_MAX_WAITING)
        self._failing = False
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="history", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join(_CLOSE_SECONDS)

    def add(self, reading: Reading, time: float, *, calibrated: bool) -> None:
        if reading.value is not None:
            self._waiting.append(self._history.row(reading, time, calibrated=calibrated))

    def _run(self) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(_SAVE_SECONDS)
            if not (rows := [self._waiting.popleft() for _ in range(len(self._waiting))]):
                continue
            try:
                self._history.save(rows)
                if self._failing:
                    self._report("History is being saved again.")
                self._failing = False
            except SleepgaugeError as error:
                self._waiting.extendleft(reversed(rows))
                if not self._failing:
                    self._report(f"History is not being saved. {error}")
                self._failing = True
