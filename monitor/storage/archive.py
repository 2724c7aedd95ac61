"""The container of model files: a zip of one JSON header and plain NumPy arrays, with no pickle."""

import io
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError

import numpy as np

from monitor.errors import SleepgaugeError
from monitor.storage.files import replacing
from monitor.units import Arrays

MAX_BYTES = 256 * 2**20  # unpacked; ten members of 2 x 8192 words take 43 MB
_MAX_HEADER_BYTES = 4 * 2**20
_HEADER = "header.json"
_UNIX = 3
_DAMAGE = (zipfile.BadZipFile, zlib.error, TokenError, SyntaxError, KeyError, ValueError, TypeError, EOFError)


def write_archive(path: Path, header: bytes, arrays: Arrays, *, mode: int = 0o666) -> None:
    """Write atomically. The same content gives the same bytes."""
    with replacing(path, mode) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(_member(_HEADER), header)
        for name, array in arrays.items():
            with archive.open(_member(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def _member(name: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)
    member.create_system = _UNIX  # the default names the system that writes, and so differs on Windows
    return member


def read_archive(path: Path, what: str, *, max_bytes: float = MAX_BYTES) -> tuple[bytes, Arrays]:
    """The header and the arrays, checksums verified. `what` names the kind of file in errors."""
    too_large = SleepgaugeError(
        f"{path} is larger than a {what} may be ({MAX_BYTES >> 20} MB unpacked). Check that it is the right file."
    )
    try:
        size = path.stat().st_size
        if size > max_bytes:
            raise too_large
        if not path.is_file():
            raise zipfile.BadZipFile
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > max_bytes:
                raise too_large
            if archive.getinfo(_HEADER).file_size > _MAX_HEADER_BYTES:
                raise too_large
            # `read` with a size bounds the memory even where a member lies about its own.
            content = {member.filename: archive.open(member).read(member.file_size + 1) for member in members}
        header = content.pop(_HEADER)
        return header, {
            name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
            for name, data in content.items()
        }
    except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
        raise SleepgaugeError(f"Cannot open the {what} {path}: {error.strerror}. Check the path.") from None
    except (*_DAMAGE, OSError, MemoryError, OverflowError, RuntimeError):
        raise damaged(path, what) from None


def damaged(path: Path, what: str, cause: object = "") -> SleepgaugeError:
    detail = f" ({cause})" if cause else ""
    return SleepgaugeError(f"{path} is damaged or is not a {what}{detail}. Copy it again, or train it again.")


def within(arrays: Arrays, folder: object) -> Arrays:
    """The arrays whose names start with `folder/`, under the rest of their names."""
    prefix = f"{folder}/"
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
