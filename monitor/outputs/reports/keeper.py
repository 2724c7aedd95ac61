"""Follows a recording, for its page."""

from monitor.shifts.log import Log, Moment
from monitor.shifts.review import Review
from monitor.shifts.shift import Shift
from monitor.stream.run import Listener, Run

_MAX_SPANS = 4000


class ReviewKeeper(Listener):
    def __init__(self) -> None:
        self._log = Log(0.5, _MAX_SPANS)

    def on_moment(self, run: Run, moment: Moment) -> None:
        self._log.add(moment, moment.time)

    def review(self, title: str) -> Review:
        spans = self._log.spans
        return Review(title, [Shift(spans, self._log.episodes)] if spans else [], spans, on_clock=False)
