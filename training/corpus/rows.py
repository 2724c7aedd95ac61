"""A corpus as its reader found it, before any check."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from training.corpus.clip import Segment

MISSING = {"", "?", "-", "nan", "nat", "na", "n/a", "#n/a", "null"}  # in lower case, what people write for no value


@dataclass(frozen=True)
class Columns:
    """The names of a table's columns, where they are not the usual ones."""

    file: str | None = None
    label: str | None = None
    speaker: str | None = None
    partition: str | None = None
    day: str | None = None
    visit: str | None = None
    time: str | None = None
    groups: tuple[str, ...] = ()


@dataclass(frozen=True)
class Row:
    where: str  # for messages: a row number, or a file's name
    name: str
    path: Path
    label: str
    speaker: str = ""
    partition: str = ""
    day: str = ""
    segment: Segment = Segment()
    visit: str = ""
    hour: float = math.nan  # of the day
    groups: dict[str, str] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """The name, and which part of the file is meant."""
        return self.name + self.segment.title


@dataclass(frozen=True)
class Listing:
    rows: list[Row]
    table: Path | None = None
    says_kss: bool = False
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
