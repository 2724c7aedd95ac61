"""Saves a run to the history every few seconds, on a thread, so that the disk never stops the gauge."""

import threading
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Self

from monitor.errors import SleepgaugeError
from monitor.outputs.wording import duration
from monitor.shifts.log import Moment, Span
from monitor.storage.history import History
from monitor.storage.history_rows import Row, Sums, reading_row
from monitor.stream.reading import Reading
from monitor.stream.run import Listener, Run

_SAVE_SECONDS = 5.0
_MAX_WAITING = 20_000  # rows held while the disk refuses them
_CLOSE_SECONDS = 5.0


class Recorder(Listener):
    """Keeps a run's sums and alerts, and the readings that have a value, while the run is `keeping`.

    `report` is told when saving goes wrong, and when it works again; `trouble` has that meanwhile. The time of the
    `known` spans with speech is left out, so that nothing counts twice. Until `allowed` says so, nothing is kept.

    It saves while it is entered. Leave it after the run, where nothing can cut the last save short.
    """

    def __init__(
        self,
        history: History,
        report: Callable[[str], None],
        *,
        known: Sequence[Span] = (),
        allowed: Callable[[], bool] = lambda: True,
    ) -> None:
        self._history, self._report, self._allowed = history, report, allowed
        spoken = [span for span in known if span.read_seconds]
        self._known_starts = [span.start for span in spoken]
        self._known_ends = list(accumulate((span.end for span in spoken), max))
        self._repeated_seconds = 0.0
        self._sums = Sums(history.profile)
        self._waiting: deque[Row] = deque(maxlen=_MAX_WAITING)
        self.trouble: str | None = None
        self._closing, self._saving, self._summing = threading.Event(), threading.Lock(), threading.Lock()
        self._thread = threading.Thread(target=self._run, name="history", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join(_CLOSE_SECONDS)
        if self._thread.is_alive():
            self._report("The last readings may not have been saved: the disk does not answer.")
        if self._repeated_seconds:
            self._report(
                f"The history has speech for {duration(self._repeated_seconds)} of this time already, so that much "
                "was not kept again. If this is other speech, give its own time with --at."
            )

    def on_moment(self, run: Run, moment: Moment) -> None:
        if (time := self._time_to_keep(run, moment.time)) is None:
            return
        if self._is_known(time):
            self._repeated_seconds += moment.seconds
        else:
            with self._summing:
                self._sums.add(moment, time)

    def on_reading(self, run: Run, reading: Reading) -> None:
        time = None if reading.value is None else self._time_to_keep(run, reading.time)
        if time is not None and not self._is_known(time):
            self._waiting.append(reading_row(self._history.profile, reading, time))
        if run.is_recording and len(self._waiting) >= _MAX_WAITING // 2 and not self.trouble:  # it can wait
            self._save()

    def _time_to_keep(self, run: Run, stream_seconds: float) -> float | None:
        return run.clock_time(stream_seconds) if run.keeping and self._allowed() else None

    def _is_known(self, end: float) -> bool:
        at = bisect_right(self._known_starts, time := end - 0.001)
        return at > 0 and time < self._known_ends[at - 1]

    def _run(self) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(_SAVE_SECONDS)
            self._save(last=closing)

    def _save(self, *, last: bool = False) -> None:
        with self._saving:
            rows = [self._waiting.popleft() for _ in range(len(self._waiting))]
            with self._summing:
                rows += self._sums.take()
            if not rows:
                return
            try:
                trouble = self._history.save(rows)
            except SleepgaugeError as error:
                self._waiting.extendleft(reversed(rows))
                trouble = f"History is not being saved. {error}"
            if trouble != self.trouble or (last and trouble):
                self._report(trouble or "History is being saved again.")
            self.trouble = trouble
