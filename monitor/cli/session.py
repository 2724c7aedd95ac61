"""One run of the gauge: a source through the monitor, to the screen or to lines."""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress

from monitor.audio.source import Gap, Source, take
from monitor.cli.process import say
from monitor.outputs.alerts import Alerter
from monitor.outputs.gauge import Status
from monitor.outputs.lines import json_line, plain_line
from monitor.outputs.trend import Trend
from monitor.outputs.wording import meaning
from monitor.personal.view import View
from monitor.stream.alarm import AlertSettings
from monitor.stream.monitor import Monitor
from monitor.stream.reading import STATES, Reading
from monitor.units import SAMPLE_RATE

_REPEAT_SECONDS = 60  # the same fault is explained at most this often
_UNEXPLAINED = ("ok", "listening", "other_voice", "paused")


class Session:
    def __init__(self, view: View, options: argparse.Namespace, *, keys: bool = True) -> None:
        alerts = AlertSettings(options.alert_threshold, options.alert_hysteresis, options.alert_seconds)
        self.monitor = Monitor(view, window_seconds=options.window, hop_seconds=options.hop, alerts=alerts)
        self.trend = Trend()
        self.samples = 0  # of stream so far, gaps included
        self.listeners: list[Callable[[Reading], None]] = [self.trend.add, Alerter(options.on_alert, self.tell).add]
        self._line = json_line if options.json else plain_line
        self._notice = ""
        self._explained: dict[str, float] = {}
        self._screen = None
        if not options.json and sys.stdout.isatty() and os.environ.get("TERM") != "dumb":
            from monitor.outputs.screen import Screen  # rich is not needed for lines

            self._screen = Screen(keys=keys)
        if (options.on_alert or options.alert_threshold is not None) and not view.may_alert:
            self.tell("There will be no alerts: on the voice scale they need a baseline.")
        elif options.on_alert and options.alert_threshold is None and view.model.card.scale == "label":
            self.tell("There will be no alerts: this model's scale needs --alert-threshold.")

    def tell(self, message: str) -> None:
        """Show a message without breaking the gauge or the lines."""
        if self._screen:
            self._notice = message
        else:
            say(message)

    def run(self, source: Source, *, seconds: float | None = None) -> None:
        """Go on until the source or the time ends, or the user stops it."""
        finished = False
        if not self._screen:
            say(f"{source.name}. {meaning(self.monitor.view)} {self.monitor.view.note}".strip())
        with suppress(KeyboardInterrupt, BrokenPipeError), ExitStack() as stack:
            stack.enter_context(self.monitor)
            if self._screen:
                stack.enter_context(self._screen)
            finished = self._pump(source, seconds)
        if finished and self._screen:
            from monitor.outputs.screen import print_lines

            print_lines(self._screen.console, self._screen.lines[:-1])  # the last picture stays, without its keys
        say(self.trend.summary())

    def _pump(self, source: Source, seconds: float | None) -> bool:
        """Returns whether it ran to the end."""
        paused = False
        self._show([], source)
        for block in take(source, seconds) if seconds else source:
            key = self._screen.key().lower() if self._screen else ""
            if key == "q":
                return False
            paused ^= key in (" ", "p")
            length = round(block.seconds * SAMPLE_RATE) if isinstance(block, Gap) else len(block)
            self.samples += length
            if paused:
                readings = self.monitor.skip(length / SAMPLE_RATE, "paused")
            elif isinstance(block, Gap):
                self.trend.lost_seconds += length / SAMPLE_RATE
                if block.state == "lost_audio" and not self._screen:
                    say(f"Audio lost: {length / SAMPLE_RATE:.1f} s.")
                readings = self.monitor.skip(length / SAMPLE_RATE, block.state)
            else:
                readings = self.monitor.push(block)
            self._show(readings, source)
        self._show(self.monitor.flush(), source, last=True)
        return True

    def _show(self, readings: list[Reading], source: Source, *, last: bool = False) -> None:
        for reading in readings:
            for listener in self.listeners:
                listener(reading)
        if self._screen:
            monitor = self.monitor
            level = monitor.level_db, monitor.speaking
            status = Status(source.name, monitor.view, monitor.window_seconds, *level, self._notice, self._screen.keys)
            self._screen.paint(status, self.trend, force=last)
        elif readings:
            sys.stdout.write("".join(f"{self._line(reading)}\n" for reading in readings))
            sys.stdout.flush()
            for reading in readings:
                if reading.state not in _UNEXPLAINED and reading.time >= self._explained.get(reading.state, 0):
                    self._explained[reading.state] = reading.time + _REPEAT_SECONDS
                    say(f"{reading.state}: {STATES[reading.state]}")
