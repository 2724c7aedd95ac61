"""The gauges that are running: a small file each, which goes when it ends. `status` starts with this alone."""

import json
import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

from monitor.places import running_folder

_RECORD_BYTES = 4096  # written in place and in one piece, since Windows cannot replace a file that is being read
_READS = 3

type Record = dict[str, Any]


class Presence:
    """One gauge's record, while it is entered. A lock beside it shows that the gauge is alive. Raises `OSError`."""

    def __init__(self) -> None:
        self.name = f"{time.time_ns():020}-{os.getpid()}"  # names sort by age
        self._path = running_folder() / f"{self.name}.json"

    def __enter__(self) -> Self:
        folder = self._path.parent
        self._made = [place for place in (folder, folder.parent) if not place.exists()]
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        try:  # SQLite's locks work alike on every system, and end with their process
            self._lock = sqlite3.connect(self._path.with_suffix(".lock"), isolation_level=None)
            self._lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            raise OSError(f"{folder}: {error}") from None
        self._path.touch(0o600)
        self._file = self._path.open("r+b", buffering=0)
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        self._lock.close()
        _remove(self._path)
        with suppress(OSError):
            for place in self._made:
                place.rmdir()

    def publish(self, record: Record) -> None:
        self._file.seek(0)
        self._file.write(json.dumps(record).encode().ljust(_RECORD_BYTES))


def gauges(before: str | None = None) -> list[Record]:
    """The records of running gauges, oldest first. Those of gauges that were killed are erased on the way."""
    records = []
    for path in sorted(running_folder().glob("*.json")):
        if before is not None and path.stem >= before:
            break
        if not _is_alive(path):
            _remove(path)
        elif record := _read(path):
            records.append(record)
    return records


def _is_alive(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path.with_suffix(".lock"), timeout=0)) as connection:
            connection.execute("SELECT count() FROM sqlite_master")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def _read(path: Path) -> Record | None:
    for _ in range(_READS):  # a read may meet a write
        with suppress(OSError, ValueError):
            return dict(json.loads(path.read_bytes()))
    return None


def _remove(path: Path) -> None:
    with suppress(OSError), path.open("r+b") as file:
        file.write(bytes(_RECORD_BYTES))
    for own in (path, path.with_suffix(".lock")):
        with suppress(OSError):
            own.unlink()
