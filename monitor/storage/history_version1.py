"""The migration of the history from version 1, which kept nothing but readings with a value."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from monitor.model.scales import Scale
from monitor.shifts.log import Moment
from monitor.storage.history_rows import Row, Sums, Values

_LONGEST_HOP_SECONDS = 60.0  # that a reading is taken to stand for
_BATCH_READINGS = 100_000


class _Reading(NamedTuple):
    time: float
    scale: Scale
    calibrated: int
    value: float
    low: float
    high: float
    window: float  # seconds of speech
    alert: int


def upgrade(connection: sqlite3.Connection) -> None:
    """Instant, so that the gauge can go on saving. The old readings are summed when a report first needs them."""
    connection.execute(
        """INSERT INTO unsummed SELECT profile, (SELECT max(time) FROM readings WHERE profile = known.profile)
        FROM (SELECT DISTINCT profile FROM quarters) AS known"""
    )
    connection.execute("DROP TRIGGER summing")
    connection.execute("DROP TABLE quarters")


def summed(profile: str, readings: Iterable[Values]) -> Iterator[list[Row]]:
    """Batches of rows. They are the same each time, so a migration that was interrupted simply starts again."""
    sums = Sums(profile)
    for count, moment in enumerate(_moments(readings), 1):
        sums.add(moment, moment.time)
        if not count % _BATCH_READINGS:
            yield sums.take()
    yield sums.take()


def _moments(readings: Iterable[Values]) -> Iterator[Moment]:
    """The speech is an estimate: what the window gained or, once it is full, the time in which the value moved."""
    before: _Reading | None = None
    for now, after in pairwise(chain(map(_Reading._make, readings), [None])):
        assert now is not None
        time, scale, calibrated, value, low, high, window, alert = now
        seconds = min([_LONGEST_HOP_SECONDS, *(abs(other.time - time) for other in (before, after) if other)])
        if before is None:
            speech = window
        elif window < before.window:  # speech was taken back or, after a longer time, the window began anew
            speech = window if time - before.time >= window else 0.0
        else:
            speech = min(window - before.window, time - before.time) or (seconds if value != before.value else 0.0)
        yield Moment(time, seconds, "ok", speech, scale, bool(calibrated), value, low, high, bool(alert))
        before = now
