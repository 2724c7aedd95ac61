"""Results on disk, keyed by content and settings, so that a killed run resumes."""

import hashlib
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from monitor.errors import SleepgaugeError
from monitor.frontend.settings import REVISION as FRONT_END_REVISION
from monitor.storage.archive import read_archive, write_archive
from monitor.units import Arrays

LIMIT_GIGABYTES = 20.0
_IN_USE_SECONDS = 3600  # what was used so lately may belong to another run
_ENTRY_NAME = "*/" + "[0-9a-f]" * 32 + ".npz"  # the folder may hold its user's files too
_REVISION = 4  # raise it when a change of code changes what an old key would give


def key(*parts: object) -> str:
    """A digest of settings, arrays and other keys."""

    def plain(value: object) -> object:
        if isinstance(value, np.ndarray):
            return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        raise NotImplementedError(type(value))

    return hashlib.sha256(msgspec.json.encode([_REVISION, FRONT_END_REVISION, *parts], enc_hook=plain)).hexdigest()[:32]


def file_key(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


@dataclass(frozen=True)
class Entry:
    """One result. An entry that is damaged counts as missing."""

    path: Path

    @property
    def key(self) -> str:
        return self.path.stem

    def find(self) -> Arrays | None:
        try:
            found = read_archive(self.path, "cache entry", max_bytes=np.inf)[1]
        except SleepgaugeError:
            return None
        with suppress(OSError):  # for pruning: a file's own time of access cannot be relied on
            os.utime(self.path)
        return found

    def read(self) -> Arrays:
        found = self.find()
        if found is None:
            raise SleepgaugeError(
                f"{self.path} is missing or damaged. Run the command again. "
                "Workers of a cluster must see the cache folder under the same path."
            )
        return found

    def write(self, arrays: Arrays) -> Arrays:
        write_archive(self.path, b"{}", arrays)
        return arrays

    def get(self, compute: Callable[[], Arrays]) -> Arrays:
        return self.find() or self.write(compute())


@dataclass(frozen=True)
class Cache:
    folder: Path

    def entry(self, kind: str, *parts: object) -> Entry:
        return Entry(self.folder / kind / f"{key(kind, *parts)}.npz")

    def prune(self, limit_bytes: float) -> None:
        """Delete the entries that have gone unused for longest, until the rest fit the limit."""
        entries = []
        for path in self.folder.glob(_ENTRY_NAME):
            with suppress(OSError):
                status = path.stat()
                entries.append((status.st_mtime, status.st_size, path))
        excess = sum(size for _, size, _ in entries) - limit_bytes
        for used, size, path in sorted(entries):
            if excess <= 0 or time.time() - used < _IN_USE_SECONDS:
                break
            with suppress(OSError):
                path.unlink()
                excess -= size

    def require_room(self, needed_bytes: float) -> None:
        """Raises now if the disk would fill up later."""
        if needed_bytes > (free := shutil.disk_usage(self.folder).free):
            raise SleepgaugeError(
                f"This needs about {needed_bytes / 1e9:.1f} GB more in {self.folder}, and {free / 1e9:.1f} GB are "
                "free. Name a folder on a larger disk with --cache, or lower augment.copies."
            )
