"""From the text of a table's start, end, channel and track columns to a segment."""

import re

from monitor.audio.recording import MAX_CLIP_SECONDS
from training.corpus.clip import Segment

_UNITS = {"": 1.0, "time": 1.0, "s": 1.0, "sec": 1.0, "secs": 1.0, "seconds": 1.0, "ms": 0.001, "msec": 0.001}
_TIME_COLUMNS = {"start": ("start", "begin"), "end": ("end", "stop"), "duration": ("duration",)}
_NONE = ("", "nan", "nat", "na", "n/a")
# As in 83.5, 1:23,5, 0:01:23.5, or pandas' 0 days 00:01:23.5.
_TIME = re.compile(r"(?:0 days )?(?:(?:(\d+):)?(\d+):)?(\d*[.,]?\d+(?:e-\d+)?)(?: ?s)?")
_SIDES = {"l": 1, "left": 1, "r": 2, "right": 2}


class SegmentColumns:
    """Finds the columns in a header whose names are in lower case, without spaces or punctuation."""

    def __init__(self, header: list[str]) -> None:
        self._times = {
            role: (at, size)
            for role, stems in _TIME_COLUMNS.items()
            for at, name in enumerate(header)
            for unit, size in _UNITS.items()
            if name in [stem + middle + unit for stem in stems for middle in ("", "time")]
        }
        if "start" not in self._times or "end" in self._times:  # alone, a duration only describes the file
            self._times.pop("duration", None)
        self._numbers = {role: header.index(role) for role in ("channel", "track") if role in header}

    @property
    def places(self) -> set[int]:
        return {*(at for at, _ in self._times.values()), *self._numbers.values()}

    def read(self, cells: list[str]) -> Segment:
        """Raises `ValueError` with a message for the user."""

        def text(at: int) -> str:
            return cells[at].lower() if at < len(cells) else ""

        times = {role: _seconds(role, text(at), size) for role, (at, size) in self._times.items()}
        start, end, duration = times.get("start"), times.get("end"), times.get("duration")
        if duration is not None:
            end = (start or 0) + duration
        if end is not None and not 0 < end - (start or 0) <= MAX_CLIP_SECONDS:
            raise ValueError(
                f"the segment from {start or 0:g} to {end:g} s must last between 0 and {MAX_CLIP_SECONDS} s. "
                "Give start and end in seconds."
            )
        return Segment(start, end, **{role: _number(role, text(at)) for role, at in self._numbers.items()})


def _seconds(role: str, text: str, unit_seconds: float) -> float | None:
    if text in _NONE:
        return None
    if not (found := _TIME.fullmatch(text)):
        raise ValueError(
            f"the {role} '{text}' is not a time within the file. Write seconds or h:mm:ss, or rename the column."
        )
    hours, minutes, rest = found.groups()
    if minutes is None:
        return float(rest.replace(",", ".")) * unit_seconds
    return 3600 * int(hours or 0) + 60 * int(minutes) + float(rest.replace(",", "."))


def _number(role: str, text: str) -> int | None:
    """A word such as "telephone" describes the recording, and chooses nothing."""
    if role == "channel" and text in _SIDES:
        return _SIDES[text]
    if not re.fullmatch(r"\d{1,3}([.,]0*)?", text):
        return None
    if not (number := int(float(text.replace(",", ".")))):
        raise ValueError(f"the {role} is 0, and they are counted from 1. Add 1 to each, or rename the column.")
    return number
