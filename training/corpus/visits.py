"""From the text of a table's time column to an hour of the day."""

import math
import re

from training.corpus.rows import MISSING

# After any date, as in 2027-01-31T22:30:00+01:00, 31.01.2027 22:30, 10:30 PM or 22h30. It is taken as local time.
_CLOCK = re.compile(r"(?:^|[\st])(\d{1,2})[:h](\d\d)(?::\d\d(?:[.,]\d+)?)?\s*(?:([ap])\.?m\b)?")


def hour_of_day(text: str) -> float:
    """NaN for an empty cell. Raises `ValueError` with a message for the user."""
    if (lowered := text.lower()) in MISSING:
        return math.nan
    found = _CLOCK.search(lowered)
    if not found or int(found[1]) > (12 if found[3] else 24) or int(found[2]) > 59:
        raise ValueError(f"the time '{text}' is no time of day. Write it as 22:30 or 2027-01-31 22:30.")
    hour = int(found[1]) % 12 + (12 if found[3] == "p" else 0) if found[3] else int(found[1]) % 24
    return hour + int(found[2]) / 60
