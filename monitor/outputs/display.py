"""The gauge on the terminal, as a listener: it draws a run, and passes keys to it."""

from collections.abc import Callable
from contextlib import ExitStack

from monitor.outputs.gauge import Status
from monitor.outputs.screen import Screen, print_lines
from monitor.outputs.trend import Trend
from monitor.stream.run import Listener, Run


class Display(Listener):
    """`trend` must listen to the run too, and earlier. Once the screen is gone, messages go to `say`."""

    def __init__(self, trend: Trend, say: Callable[[str], None], *, keys: bool) -> None:
        self._trend, self._say = trend, say
        self._screen = Screen(keys=keys)
        self._open = ExitStack()
        self._notice = ""
        self._ended = False

    def on_start(self, run: Run) -> None:
        self._open.enter_context(self._screen)
        self._paint(run)

    def on_block(self, run: Run) -> None:
        key = self._screen.key().lower()
        if key == "q":
            run.stop()
        elif key in (" ", "p"):
            run.paused = not run.paused
        elif key == "m" and self._trend.latest and self._trend.latest.state == "other_voice":
            run.confirm_speaker()
        self._paint(run)

    def on_message(self, run: Run, message: str) -> None:
        self._notice = message
        if self._ended:
            self._say(message)

    def on_end(self, run: Run) -> None:
        self._ended = True
        self._open.close()
        if run.finished:
            print_lines(self._screen.console, self._screen.lines[:-1])  # the last picture stays, without its keys

    def _paint(self, run: Run) -> None:
        monitor = run.monitor
        status = Status(
            run.source.name,
            monitor.adapted,
            monitor.window_seconds,
            level_db=monitor.level_db,
            speaking=monitor.speaking,
            notice=self._notice,
            keys=self._screen.keys,
            is_recording=run.is_recording,
        )
        self._screen.paint(status, self._trend, force=run.finished)
