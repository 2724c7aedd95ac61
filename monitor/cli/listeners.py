"""Chooses what follows a run: the gauge or lines, alerts, the history, and the status for other programs."""

import os
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from monitor.cli.process import say
from monitor.errors import SleepgaugeError
from monitor.outputs.alerts import Alerter
from monitor.outputs.lines import LinePrinter, json_line, plain_line
from monitor.outputs.notify import Notifier
from monitor.outputs.publisher import SECOND_GAUGE, Publisher
from monitor.outputs.recorder import Recorder
from monitor.outputs.trend import Trend
from monitor.outputs.watchdog import Watchdog
from monitor.shifts.log import Span
from monitor.shifts.shift import BREAK_SECONDS, Shift
from monitor.storage.history import History
from monitor.stream.run import Listener, Run


class Listeners:
    """Adds them to `run`. Without `keys`, standard input is not the user's. The history is closed with `endings`.

    A run `at_present` hears what is said now. `known` is what the history has of a recording's time.
    """

    def __init__(
        self,
        run: Run,
        options: Namespace,
        endings: ExitStack,
        *,
        keys: bool = True,
        at_present: bool = True,
        known: Sequence[Span] = (),
    ) -> None:
        self._run, self.trend, notifier = run, Trend(), Notifier()
        draws = not options.json and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        self._is_new = draws and sys.stdin.isatty() and _is_newcomer(run)
        self._recorder: Recorder | None = None
        self._dialog = None
        alerter = Alerter(notifier, options.on_alert, options.alert_repeat)
        output: Listener = LinePrinter(sys.stdout, json_line if options.json else plain_line, say)
        if draws:
            from monitor.outputs.gauge.display import Display  # rich is not needed for lines

            suggest, earlier = not run.is_recording and options.suggestions, _shift_so_far(run)
            output = Display(
                self.trend, alerter, say, keys=keys, suggest=suggest, earlier=earlier, standing_notice=self._notice
            )
            self._dialog = output.dialog
        run.listeners[:0] = [self.trend, alerter, Watchdog(notifier), output]
        if run.profile and (run.settings.learn or not run.is_recording):
            run.listeners.append(Publisher(run.profile.name, at_present=at_present, withheld=self._withheld))
        if run.profile and run.settings.learn:
            self._recorder = Recorder(History(run.profile.name), run.tell, known=known, allowed=self._has_agreed)
            run.listeners.append(endings.enter_context(self._recorder))

    def _has_agreed(self) -> bool:
        """A newcomer agrees by calibrating or checking in."""
        self._is_new = self._is_new and not (self._run.profile and self._run.profile.path.exists())
        return not self._is_new

    def _withheld(self) -> str:
        if not self._has_agreed():
            return "not calibrated"
        return "checking in" if self._dialog and self._dialog.awaits_rating else ""

    def _notice(self) -> str:
        if self._recorder and self._recorder.trouble:
            return self._recorder.trouble
        if self._recorder and not self._run.keeping:
            return SECOND_GAUGE
        if not self._has_agreed() and not (self._dialog and self._dialog.is_open):
            return "Nothing is stored until you calibrate or check in."
        return self.trend.loss.strip()


def _is_newcomer(run: Run) -> bool:
    if run.is_recording or run.profile is None or run.profile.path.exists() or not run.monitor.adapted.lacks_baseline:
        return False
    with suppress(SleepgaugeError):  # trouble with the history is told when it is saved
        return History(run.profile.name).is_empty()
    return False


def _shift_so_far(run: Run) -> Shift | None:
    if run.profile and not run.is_recording:
        history = History(run.profile.name)
        with suppress(SleepgaugeError):
            if (shift := history.latest_shift()) and time.time() - shift.end < BREAK_SECONDS:
                return Shift(history.in_detail(shift), shift.episodes)
    return None
