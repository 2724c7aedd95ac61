"""Results on disk, keyed by content and settings, so that a killed run resumes."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from monitor.errors import SleepgaugeError
from monitor.frontend.settings import REVISION as FRONT_END_REVISION
from monitor.storage.archive import read_archive, write_archive
from monitor.units import Arrays

_REVISION = 3  # raise it when a change of code changes what an old key would give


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
            return read_archive(self.path, "cache entry", max_bytes=np.inf)[1]
        except SleepgaugeError:
            return None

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
