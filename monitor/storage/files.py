"""Writing files without losing any, and erasing them for good."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from monitor import places
from monitor.errors import SleepgaugeError

_ERASE_BLOCK_BYTES = 2**20


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse, before any long work, files that cannot be written or that would replace something.

    That is one of the `inputs` (where `-` is standard input), one of our stores, or another of the `outputs`.
    """
    read = {_identity(source) for source in inputs if source} - {None}
    written = set()
    for path in filter(None, outputs):
        if path.is_dir():
            raise SleepgaugeError(f"{path} is a folder. Name a file to write.")
        if path.exists() and not path.is_file():  # a device or a pipe
            continue
        if _identity(path) in read:
            raise SleepgaugeError(f"{path} is an input of this command and would be lost. Name another file.")
        if (place := _identity(path) or os.path.normcase(path.resolve())) in written:
            raise SleepgaugeError(f"{path} is named for two outputs, and one would be lost. Name another file.")
        written.add(place)
        _refuse_stores(path)
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise SleepgaugeError(f"Cannot write {path}: {folder} is not a writable folder. Name another place.")


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yield a scratch file that becomes `path` only if the block succeeds."""
    if path.exists() and not path.is_file():  # a device or a pipe is written to, never replaced
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        scratch.touch(mode)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.filename not in (None, str(scratch)):
            raise
        raise SleepgaugeError(
            f"Cannot write {path}: {error.strerror}. Close any program that has it open, and check the disk's space."
        ) from None
    finally:
        scratch.unlink(missing_ok=True)


def overwrite(path: Path) -> None:
    """Fill a file with zeros."""
    with path.open("r+b", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        while (left := size - file.tell()) > 0:
            file.write(bytes(min(_ERASE_BLOCK_BYTES, left)))
        os.fsync(file.fileno())


def erase(paths: Iterable[Path]) -> None:
    """Overwrite files and delete them. One that refuses does not spare the rest, and is named at the end."""
    failures = []
    for path in list(paths):
        try:
            if path.is_file():
                path.chmod(0o600)  # a copy may be read-only
                overwrite(path)
                path.unlink()
        except OSError as error:
            failures.append(f"{path} ({error.strerror})")
    if failures:
        raise SleepgaugeError(f"Cannot erase {', '.join(failures)}. Close what holds it, and check its permissions.")


def _identity(place: str | Path) -> tuple[int, int] | None:
    """The same for every name and link of one file. None if there is none."""
    with suppress(OSError, ValueError):
        status = os.fstat(0) if place == "-" else os.stat(place)
        return status.st_dev, status.st_ino
    return None


def _refuse_stores(path: Path) -> None:
    def spelled(place: Path) -> str:
        return str(place.resolve()).casefold()  # some file systems ignore case

    history, folders = places.history_file(), (places.profiles_folder(), places.waiting_history_folder())
    stores = {_identity(store) for store in (history, *folders[0].glob("*.db*"))} - {None}
    if path.exists() and _identity(path) == _identity(places.settings_file()):
        raise SleepgaugeError(f"{path} holds your settings, which would be lost. Name another file.")
    if (
        _identity(path) in stores
        or spelled(path) in (spelled(history), f"{spelled(history)}-journal", *map(spelled, folders))
        or spelled(path.resolve().parent) in map(spelled, folders)
    ):
        raise SleepgaugeError(f"{path} is where profiles or the history are kept, which would be lost. Name another.")
