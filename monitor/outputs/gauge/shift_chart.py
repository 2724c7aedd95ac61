"""The present shift, for the gauge's chart."""

from monitor.outputs.drawing import Columns, Line
from monitor.shifts.log import Log, Moment, Series
from monitor.shifts.shift import Shift, split
from monitor.stream.run import Listener, Run

_MAX_SPANS = 600  # several for each column
_REDRAWS = 300  # while a shift doubles in length


class ShiftChart(Listener):
    """It goes on from the `earlier` shift, of the history, if that is still under way."""

    def __init__(self, earlier: Shift | None = None) -> None:
        self._log = Log(1, _MAX_SPANS)
        self._earlier = earlier or Shift([])
        self._now = 0.0
        self.on_clock = False
        self._drawn: tuple[object, tuple[Columns, list[float | None], Line]] | None = None

    def on_moment(self, run: Run, moment: Moment) -> None:
        self.add(moment, run.clock_time(moment.time))

    def add(self, moment: Moment, clock_time: float | None) -> None:
        self.on_clock, self._now = clock_time is not None, moment.time if clock_time is None else clock_time
        self._log.add(moment, self._now)

    def draw(
        self, count: int, series: Series, checkins: tuple[tuple[float, int], ...]
    ) -> tuple[Columns, list[float | None], Line]:
        """The columns, their means and their events. It is worked out anew only once the picture may have moved."""
        news = count, series, checkins, len(self._log.episodes)
        if self._drawn and self._drawn[0] == news:
            columns = self._drawn[1][0]
            if abs(self._now - columns.end) < max(1, (columns.end - columns.start) / _REDRAWS):
                return self._drawn[1]
        shifts = split(self._earlier.spans + self._log.spans, self._earlier.episodes + self._log.episodes)
        shift = shifts[-1] if shifts else Shift([])
        columns = Columns(shift.start if shifts else self._now, self._now, count)
        events = columns.events(shift.spans, shift.episodes, checkins if self.on_clock else ())
        self._drawn = news, (columns, columns.means(shift.spans, series), events)
        return self._drawn[1]
