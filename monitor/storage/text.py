"""Text files as people save them."""

from pathlib import Path

import charset_normalizer

from monitor.errors import SleepgaugeError


def check_size(path: Path, what: str, max_bytes: int) -> None:
    if path.stat().st_size > max_bytes:
        raise SleepgaugeError(f"{path} is larger than a {what} may be ({max_bytes >> 10} kB). Check the path.")


def read_text(path: Path, what: str, max_bytes: int) -> str:
    check_size(path, what, max_bytes)
    found = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    text = min(found, key=lambda match: match.encoding == "cp1252", default=None)  # nearly any bytes pass for that
    if text is None:
        raise SleepgaugeError(f"{path} is not a text file. Save the {what} as UTF-8.")
    return str(text).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
