"""What a model made of each entry, kept so that a long profile starts quickly. It can always be worked out again."""

import sqlite3
import zlib
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from monitor.storage.database import DAMAGE
from monitor.units import Floats

SCHEMA = (
    """CREATE TABLE IF NOT EXISTS hearings (
        id INTEGER PRIMARY KEY, basis TEXT NOT NULL, checksum INTEGER NOT NULL, numbers BLOB NOT NULL
    )""",
)


def read(connection: sqlite3.Connection, basis: str) -> dict[int, Floats]:
    """The sound ones by entry. `basis` stands for all that they depend on."""
    with suppress(*DAMAGE):  # or the file is from before this table
        rows = connection.execute("SELECT id, checksum, numbers FROM hearings WHERE basis = ?", (basis,)).fetchall()
        return {
            number: np.frombuffer(numbers, "<f4")
            for number, checksum, numbers in rows
            if isinstance(numbers, bytes) and _checksum(number, numbers) == checksum
        }
    return {}


def write(connection: sqlite3.Connection, basis: str, hearings: Mapping[int, Floats]) -> None:
    """They take the place of all others. None is kept for an entry that has been removed meanwhile."""
    kept = read(connection, basis).keys() & hearings.keys()
    for (number,) in connection.execute("SELECT id FROM hearings").fetchall():
        if number not in kept:
            connection.execute("DELETE FROM hearings WHERE id = ?", (number,))
    for number in hearings.keys() - kept:
        numbers = hearings[number].astype("<f4").tobytes()
        values = basis, _checksum(number, numbers), numbers, number
        connection.execute("INSERT INTO hearings SELECT id, ?, ?, ? FROM samples WHERE id = ?", values)


def _checksum(number: int, numbers: bytes) -> int:
    return zlib.crc32(numbers, number)
