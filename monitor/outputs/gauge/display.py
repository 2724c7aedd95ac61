"""The gauge on the terminal, as a listener: it draws a run, and passes keys to it."""

import time
from collections.abc import Callable
from contextlib import ExitStack

from monitor.outputs.alerts import Alerter
from monitor.outputs.gauge import status_lines
from monitor.outputs.gauge.contents import GaugeContents
from monitor.outputs.gauge.dialog import ESCAPE, Dialog
from monitor.outputs.gauge.screen import Screen
from monitor.outputs.gauge.shift_chart import ShiftChart
from monitor.outputs.terminal import print_lines
from monitor.outputs.trend import Trend
from monitor.personal.suggestions import Suggestions
from monitor.shifts.log import Moment
from monitor.shifts.shift import Shift
from monitor.stream.run import Listener, Run

_NOTICE_SECONDS = 60
_SUGGESTION, _SUGGESTION_SECONDS = "A check-in now would teach the gauge most: press k.", 600


class Display(Listener):
    """`trend` and `alerter` must listen to the run too, and earlier. Once the screen is gone, messages go to `say`.

    `standing_notice` gives what is to be shown for as long as it holds.
    """

    def __init__(
        self,
        trend: Trend,
        alerter: Alerter,
        say: Callable[[str], None],
        *,
        keys: bool,
        suggest: bool = False,
        earlier: Shift | None = None,
        standing_notice: Callable[[], str] = str,
    ) -> None:
        self._trend, self._alerter, self._say, self._standing_notice = trend, alerter, say, standing_notice
        self._screen, self._shift, self.dialog = Screen(keys=keys), ShiftChart(earlier), Dialog()
        self._suggestions = Suggestions() if suggest and self._screen.keys else None
        self._open = ExitStack()
        self._now = self._notice_until = 0.0
        self._notice = ""
        self._ended = False

    def on_start(self, run: Run) -> None:
        self._open.enter_context(self._screen)
        if self._screen.keys:
            self.dialog.start(run)
        self._paint(run)

    def on_moment(self, run: Run, moment: Moment) -> None:
        self._now = moment.time
        self._shift.on_moment(run, moment)

    def on_block(self, run: Run) -> None:
        self.dialog.follow(run, self._now)
        pressed = self._screen.pressed()
        for key in pressed.lower():
            if not self.dialog.press(run, key):
                self._press(run, key)
        self._suggest(run)
        self._paint(run, force=bool(pressed))

    def on_message(self, run: Run, message: str) -> None:
        if message != run.monitor.adapted.note:  # which is on the screen anyway
            self._notice, self._notice_until = message, self._now + _NOTICE_SECONDS
        if self._ended:
            self._say(message)

    def on_end(self, run: Run) -> None:
        self._ended = True
        self._open.close()
        if run.finished:
            print_lines(self._screen.console, self._screen.lines[:-1])  # the last picture stays, without its keys

    def _press(self, run: Run, key: str) -> None:
        if key == "q":
            run.stop()
        elif key in " p":
            run.paused = not run.paused
        elif key == "a":
            self._alerter.acknowledge()
        elif key == "s" and run.monitor.alert_threshold is not None:
            self._alerter.toggle_snooze()
        elif key == "m" and self._trend.latest and (self._trend.latest.state == "other_voice" or run.mutes_everyone):
            run.confirm_speaker()
        elif key == ESCAPE:
            self._notice = ""

    def _suggest(self, run: Run) -> None:
        adapted, reading = run.monitor.adapted, self._trend.latest
        if self.dialog.is_open:
            self._notice = "" if self._notice == _SUGGESTION else self._notice
        elif self._suggestions and reading and adapted.calibrated and adapted.kss_progress:
            times = [when for when, _ in adapted.checkins]
            if self._suggestions.is_due(time.time(), self._now, reading.verdict, times):
                self._notice, self._notice_until = _SUGGESTION, self._now + _SUGGESTION_SECONDS

    def _paint(self, run: Run, *, force: bool = False) -> None:
        monitor, reading, has_keys = run.monitor, self._trend.latest, self._screen.keys
        alerts_on, alerts = status_lines.alerts(run, self._alerter, reading, has_keys=has_keys)
        notice = self._notice if self._now < self._notice_until else ""
        contents = GaugeContents(
            run.source.name,
            run.profile.name if run.profile else None,
            monitor.adapted,
            self._trend,
            self._shift,
            alerts,
            status_lines.kss(run, has_keys=has_keys),
            status_lines.keys(run, self._alerter, reading) if has_keys else ("Ctrl-C quit",),
            monitor.window_seconds,
            alerts_on=alerts_on,
            level_db=monitor.level_db,
            speaking=monitor.speaking,
            notice=notice or self._standing_notice(),
            prompt=self.dialog.prompt(run),
            is_recording=run.is_recording,
        )
        self._screen.paint(contents, force=force or run.finished)
