"""Where files live, and how they are written."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from monitor.errors import SleepgaugeError

ASSETS = Path(__file__).parent / "assets"


def data_folder() -> Path:
    """Profiles and history."""
    home = os.environ.get("SLEEPGAUGE_HOME")
    return Path(home).expanduser() if home else platformdirs.user_data_path("sleepgauge", appauthor=False)


def cache_folder() -> Path:
    """What training can compute again."""
    if os.environ.get("SLEEPGAUGE_HOME"):
        return data_folder() / "training-cache"
    return platformdirs.user_cache_path("sleepgauge", appauthor=False) / "training"


def check_output(path: Path, *inputs: Path) -> None:
    """Refuse, before any long work, a file that cannot be written or that is one of the `inputs`."""
    if path.is_dir():
        raise SleepgaugeError(f"{path} is a folder. Name a file to write.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise SleepgaugeError(f"{path} is an input of this command and would be lost. Name another file.")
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
