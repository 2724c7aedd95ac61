"""The history's tables, and what goes into them. docs/storage.md has the format."""

from collections.abc import Iterator
from dataclasses import astuple
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from monitor.model.scales import Scale
from monitor.shifts.log import Log, Moment

if TYPE_CHECKING:
    from monitor.stream.reading import Reading

VERSION = 2
FINE_SECONDS = 10  # for the chart of one shift
QUARTER_SECONDS = 900  # for everything longer; every time zone's hours start on a quarter
SCHEMA = (
    """CREATE TABLE IF NOT EXISTS readings (
        profile TEXT, time REAL, scale TEXT, calibrated INTEGER, value REAL, low REAL, high REAL, speech REAL,
        alert INTEGER, PRIMARY KEY (profile, time)
    ) WITHOUT ROWID""",
    """CREATE TABLE IF NOT EXISTS spans (
        profile TEXT, step INTEGER, start REAL, end REAL, scale TEXT, calibrated INTEGER, speech REAL, read REAL,
        value REAL, low REAL, high REAL, peak REAL, unread TEXT, PRIMARY KEY (profile, step, start)
    ) WITHOUT ROWID""",
    """CREATE TABLE IF NOT EXISTS alerts (
        profile TEXT, start REAL, end REAL, scale TEXT, peak REAL, PRIMARY KEY (profile, start)
    ) WITHOUT ROWID""",
    # The readings up to `until` are from version 1, and have no spans and alerts yet.
    "CREATE TABLE IF NOT EXISTS unsummed (profile TEXT PRIMARY KEY, until REAL)",
)
# An open span or alert is saved again and again, and rows that had to wait arrive late: the longer one stays.
INSERTS = {
    "readings": "INSERT OR IGNORE INTO readings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    "spans": """REPLACE INTO spans SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13
        WHERE NOT EXISTS (SELECT 1 FROM spans WHERE profile = ?1 AND step = ?2 AND start = ?3 AND end > ?4)""",
    "alerts": """REPLACE INTO alerts SELECT ?1, ?2, ?3, ?4, ?5
        WHERE NOT EXISTS (SELECT 1 FROM alerts WHERE profile = ?1 AND start = ?2 AND end > ?3)""",
}

# What sound rows are like. SQLite hands out damaged ones without a word.
type Time = Annotated[float, msgspec.Meta(ge=0, le=4e10)]
type _Figure = Annotated[float, msgspec.Meta(ge=-1e18, le=1e18)]
type _Flag = Annotated[int, msgspec.Meta(ge=0, le=1)]
type ReadingShape = tuple[Time, Scale, _Flag, _Figure, _Figure, _Figure, _Figure, _Flag]
type SpanShape = tuple[Time, Time, Scale, _Flag, _Figure, Time, _Figure, _Figure, _Figure, _Figure | None, str]
type AlertShape = tuple[Time, Time, Scale, _Figure]
UNREAD = msgspec.json.Decoder(dict[str, Time])

type Values = tuple[Any, ...]
type Row = tuple[str, Values]  # with its table


def reading_row(profile: str, reading: Reading, time: float) -> Row:
    figures = reading.value, reading.low, reading.high, reading.speech, reading.alert
    return "readings", (profile, round(time, 3), reading.scale, reading.calibrated, *figures)


class Sums:
    """Turns one profile's moments into rows of `spans` and `alerts`."""

    def __init__(self, profile: str) -> None:
        self._profile = profile
        self._logs = Log(FINE_SECONDS), Log(QUARTER_SECONDS)
        self._changed = False

    def add(self, moment: Moment, time: float) -> None:
        self._changed = True
        for log in self._logs:
            log.add(moment, time)

    def take(self) -> list[Row]:
        """The rows that have changed since the last call."""
        changed, self._changed = self._changed, False
        return list(self._rows()) if changed else []

    def _rows(self) -> Iterator[Row]:
        for log in self._logs:
            spans, episodes = log.take()
            for one in spans:
                sums = one.speech_seconds, one.read_seconds, one.value, one.low, one.high, one.peak
                unread = msgspec.json.encode(one.unread_seconds).decode()
                yield "spans", (self._profile, log.step_seconds, one.start, one.end, *one.series, *sums, unread)
        yield from (("alerts", (self._profile, *astuple(episode))) for episode in episodes)  # both logs have the same
