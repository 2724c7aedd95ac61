"""What happens when an alert starts. None of it blocks the stream."""

import os
import subprocess
import sys

from monitor.outputs.notify import notification_command
from monitor.outputs.wording import describe
from monitor.stream.reading import Reading
from monitor.stream.run import Listener, Run

_MAX_RUNNING = 8  # commands that hang must not pile up


class Alerter(Listener):
    """Rings the bell, notifies the desktop and runs `command` in a shell, the values in its environment."""

    def __init__(self, command: str | None) -> None:
        self._command = command
        self._running: list[subprocess.Popen[bytes]] = []

    def on_start(self, run: Run) -> None:
        adapted, threshold = run.monitor.adapted, run.settings.alerts.threshold
        if (self._command or threshold is not None) and not adapted.may_alert:
            run.tell("There will be no alerts: on the voice scale they need a baseline.")
        elif self._command and threshold is None and adapted.alert_threshold is None:
            run.tell("There will be no alerts: this model's scale needs --alert-threshold.")

    def on_reading(self, run: Run, reading: Reading) -> None:
        for process in [process for process in self._running if process.poll() is not None]:
            self._running.remove(process)
            if process.returncode and process.args == self._command:
                run.tell(f"The --on-alert command failed with status {process.returncode}.")

    def on_alert(self, run: Run, reading: Reading) -> None:
        if sys.stderr.isatty():
            print("\a", end="", file=sys.stderr, flush=True)
        if notify := notification_command(f"Sustained high reading: {describe(reading)}"):
            self._start(run, notify, {})
        if self._command:
            fields = ("time", "scale", "value", "low", "high", "speech")
            values = {f"SLEEPGAUGE_{name.upper()}": str(getattr(reading, name)) for name in fields}
            self._start(run, self._command, values)

    def _start(self, run: Run, command: str | list[str], values: dict[str, str]) -> None:
        if len(self._running) >= _MAX_RUNNING:
            run.tell("Earlier alert commands are still running, so this one was skipped.")
            return
        try:  # its output would corrupt the gauge or the JSON, and its input may be our audio
            quiet = subprocess.DEVNULL
            shell, environment = isinstance(command, str), os.environ | values
            process = subprocess.Popen(command, shell=shell, env=environment, stdin=quiet, stdout=quiet, stderr=quiet)
            self._running.append(process)
        except OSError as error:
            run.tell(f"An alert command could not start: {error}.")
