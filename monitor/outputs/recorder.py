"""Saves readings to the history every few seconds, on a thread, so that the disk never stops the gauge."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Self

from monitor.errors import SleepgaugeError
from monitor.storage.history import History, Row
from monitor.stream.reading import Reading
from monitor.stream.run import Listener, Run

_SAVE_SECONDS = 5.0
_MAX_WAITING = 20_000  # readings held while the disk refuses them
_CLOSE_SECONDS = 5.0


class Recorder(Listener):
    """Keeps the readings that have a value. `report` is told when saving goes wrong, and when it works again.

    It saves while it is entered. Leave it after the run, where nothing can cut the last save short.
    """

    def __init__(self, history: History, report: Callable[[str], None]) -> None:
        self._history = history
        self._report = report
        self._waiting: deque[Row] = deque(maxlen=_MAX_WAITING)
        self._trouble: str | None = None
        self._closing, self._saving = threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._run, name="history", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join(_CLOSE_SECONDS)
        if self._thread.is_alive():
            self._report("The last readings may not have been saved: the disk does not answer.")

    def on_reading(self, run: Run, reading: Reading) -> None:
        if (time := run.clock_time(reading)) is not None:
            self.add(reading, time, calibrated=reading.calibrated)
        if (
            run.is_recording and len(self._waiting) >= _MAX_WAITING // 2 and not self._trouble
        ):  # a replay can wait for the disk
            self._save()

    def add(self, reading: Reading, time: float, *, calibrated: bool) -> None:
        if reading.value is not None:
            self._waiting.append(self._history.row(reading, time, calibrated=calibrated))

    def _run(self) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(_SAVE_SECONDS)
            self._save(last=closing)

    def _save(self, *, last: bool = False) -> None:
        with self._saving:
            if not (rows := [self._waiting.popleft() for _ in range(len(self._waiting))]):
                return
            try:
                trouble = self._history.save(rows)
            except SleepgaugeError as error:
                self._waiting.extendleft(reversed(rows))
                trouble = f"History is not being saved. {error}"
            if trouble != self._trouble or (last and trouble):
                self._report(trouble or "History is being saved again.")
            self._trouble = trouble
