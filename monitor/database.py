"""SQLite files that only their owner can read, with a versioned schema, and their erasure."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from monitor.errors import SleepgaugeError

_BUSY_SECONDS = 10
_ERASE_BLOCK_BYTES = 2**20


@contextmanager
def transaction(path: Path, schema: str, version: int) -> Iterator[sqlite3.Connection]:
    """A connection whose changes are committed together. Creates the file and its schema if need be.

    Connections are short-lived, so several processes can share a file and `erase` leaves none behind.
    """
    try:
        if not path.exists():
            path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(mode=0o700, exist_ok=True)
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as connection, connection:
            connection.execute("PRAGMA secure_delete = ON")
            found = connection.execute("PRAGMA user_version").fetchone()[0]
            if found > version:
                raise SleepgaugeError(f"{path} was written by a newer sleepgauge. Upgrade sleepgauge.")
            if not found:
                connection.executescript(f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {version}; COMMIT")
            yield connection
    except (sqlite3.OperationalError, OSError) as error:
        raise SleepgaugeError(f"Cannot use {path}: {error}. Check the disk's space and permissions.") from None
    except sqlite3.DatabaseError as error:
        raise SleepgaugeError(f"{path} is damaged ({error}). Restore it, or run `sleepgauge forget`.") from None


def erase(path: Path) -> bool:
    """Overwrite a database and its journal with zeros, and delete them. Returns whether there was one."""
    existed = path.exists()
    for file in (path, path.with_name(f"{path.name}-journal")):
        if file.exists():
            with file.open("r+b", buffering=0) as opened:
                for _ in range(0, file.stat().st_size, _ERASE_BLOCK_BYTES):
                    opened.write(bytes(min(_ERASE_BLOCK_BYTES, file.stat().st_size - opened.tell())))
                os.fsync(opened.fileno())
            file.unlink()
    return existed
