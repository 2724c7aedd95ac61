"""What a profile may be called."""

import re
import unicodedata

from monitor.errors import SleepgaugeError

DEFAULT_NAME = "default"
_LONGEST_NAME = 60


def profile_name(name: str) -> str:
    """As it is stored: the same on every file system. Raises for one that is no plain word."""
    # Many scripts need combining marks, and so does the lower case of İ.
    letters = "".join(char for char in name if not unicodedata.category(char).startswith("M"))
    if not re.fullmatch(r"\w[\w .-]*", letters) or len(letters) > _LONGEST_NAME:
        raise SleepgaugeError(f"'{name}' cannot name a profile. Use up to {_LONGEST_NAME} letters, digits and dashes.")
    return unicodedata.normalize("NFC", name).lower()
