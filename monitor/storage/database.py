"""SQLite files that only their owner can read, that carry a version, and that leave no copy of their data behind.

Connections are short-lived, so that several processes can share a file and erasing it leaves none open.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from monitor.errors import SleepgaugeError
from monitor.storage.files import overwrite

BUSY_SECONDS = 10.0
# What damaged bytes raise on their way through the sqlite3 module.
DAMAGE = (sqlite3.DatabaseError, UnicodeDecodeError, MemoryError)
_DISK_TROUBLE = ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_PERM")


class BusyError(SleepgaugeError):
    """Another program holds the file."""


def version_of(connection: sqlite3.Connection) -> int:
    """0 for a new file."""
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def reading(path: Path, version: int, *, busy_seconds: float = BUSY_SECONDS) -> Iterator[sqlite3.Connection | None]:
    """One consistent view of a file of at most this `version`, or None if nothing has been stored."""
    if not path.exists():
        yield None
        return
    with _connected(path, version, busy_seconds) as connection:
        connection.execute("BEGIN")
        yield connection if connection.execute("SELECT count() FROM sqlite_master").fetchone()[0] else None


@contextmanager
def writing(
    path: Path, schema: tuple[str, ...], version: int, *, busy_seconds: float = BUSY_SECONDS
) -> Iterator[sqlite3.Connection]:
    """A connection whose changes are committed together, with any of the `schema` that the file lacks.

    In the block, `version_of` still gives the version that the file had, so that it can be migrated.
    """
    with _connected(path, version, busy_seconds) as connection:
        for setting in ("secure_delete = ON", "temp_store = MEMORY", "journal_size_limit = -1"):
            connection.execute(f"PRAGMA {setting}")
        # SQLite copies each page to a journal before it changes it. We keep the journal, and the lock, for long
        # enough to overwrite those copies.
        connection.execute("PRAGMA journal_mode = PERSIST")
        connection.execute("BEGIN EXCLUSIVE")
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        try:
            with connection:
                outdated = version_of(connection) < version
                for statement in schema if outdated else ():
                    connection.execute(statement)
                yield connection
                if outdated:
                    connection.execute(f"PRAGMA user_version = {version}")
        finally:
            journal = Path(f"{path.resolve()}-journal")
            if journal.exists() and not _needed_for_recovery(journal):
                overwrite(journal)
                connection.execute("PRAGMA locking_mode = NORMAL")
                connection.execute("PRAGMA journal_mode = DELETE")


def files_of(path: Path) -> list[Path]:
    """A database, its journals, and what an interrupted repair may have left."""
    return [path.with_name(path.name + suffix) for suffix in ("", "-journal", "-wal", "-shm", "-new", "-old")]


def damaged(path: Path, cause: object) -> SleepgaugeError:
    return SleepgaugeError(f"{path} is damaged ({cause}). Restore it from a copy, or run `sleepgauge forget`.")


def _needed_for_recovery(journal: Path) -> bool:
    with journal.open("rb") as file:
        return any(file.read(1))  # SQLite zeroes the header of a journal that has done its work


@contextmanager
def _connected(path: Path, version: int, busy_seconds: float) -> Iterator[sqlite3.Connection]:
    try:
        if not path.exists():
            path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(mode=0o700, exist_ok=True)
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=busy_seconds, isolation_level=None)) as connection:
            if version_of(connection) > version:
                raise SleepgaugeError(f"{path} was written by a newer sleepgauge. Upgrade sleepgauge.")
            yield connection
    except (*DAMAGE, OSError) as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith("SQLITE_BUSY"):
            raise BusyError(f"Another program is using {path}. Close it.") from None
        if isinstance(error, OSError) or name.startswith(_DISK_TROUBLE):
            raise SleepgaugeError(f"Cannot use {path}: {error}. Check the disk's space and permissions.") from None
        raise damaged(path, error) from None
