"""The summaries of days of use that a profile keeps: a few numbers each, and no frames."""

import sqlite3
import zlib
from contextlib import suppress

import msgspec
from msgspec import Struct

from monitor.features.markers import Markers
from monitor.storage.database import DAMAGE

SCHEMA = ("CREATE TABLE IF NOT EXISTS days (id INTEGER PRIMARY KEY, summary BLOB NOT NULL, checksum INTEGER NOT NULL)",)
MAX_DAYS = 90  # of a profile; the oldest go
REST_SECONDS = 5 * 3600  # without speech, after which a new day begins
LONGEST_DAY_SECONDS = 30 * 3600


class Summary(Struct, frozen=True):
    """Of a stretch of speech. `value` is the model's, with no baseline."""

    seconds: float
    value: float
    markers: Markers


class Day(Struct, frozen=True):
    """Times are seconds since 1970. `model` and `voice_space` are digests of what `value` and `voice` depend on.

    A day is `closed` once its user may have been drowsy.
    """

    start: float
    last_speech: float
    microphone: str
    model: str
    voice_space: str
    voice: tuple[float, ...] = ()
    summaries: tuple[Summary, ...] = ()
    closed: bool = False

    def holds(self, time: float) -> bool:
        return self.start - REST_SECONDS < time < min(self.last_speech + REST_SECONDS, self.start + LONGEST_DAY_SECONDS)


def read(connection: sqlite3.Connection) -> tuple[dict[int, Day], bool]:
    """The sound days by their ids, oldest first, and whether any is damaged."""
    found, rows, damaged = {}, [], True
    with suppress(*DAMAGE):
        if connection.execute("SELECT count() FROM sqlite_master WHERE name = 'days'").fetchone()[0]:
            rows = connection.execute("SELECT id, summary, checksum FROM days").fetchall()
        damaged = False
    for number, summary, checksum in rows:
        if isinstance(summary, bytes) and zlib.crc32(summary) == checksum:
            found[number] = msgspec.json.decode(summary, type=Day)
    return dict(sorted(found.items(), key=lambda pair: pair[1].start)), damaged or len(found) < len(rows)


def write(connection: sqlite3.Connection, day: Day) -> None:
    """It takes the place of an earlier summary of itself."""
    stored = read(connection)[0]
    own = next((n for n, one in stored.items() if (one.start, one.microphone) == (day.start, day.microphone)), None)
    summary = msgspec.json.encode(day)
    connection.execute("INSERT OR REPLACE INTO days VALUES (?, ?, ?)", (own, summary, zlib.crc32(summary)))
    delete(connection, [number for number in stored if number != own][: -(MAX_DAYS - 1)])


def delete(connection: sqlite3.Connection, numbers: list[int]) -> None:
    connection.executemany("DELETE FROM days WHERE id = ?", [(number,) for number in numbers])
