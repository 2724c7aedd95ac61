"""What happens when an alert starts. None of it blocks the stream."""

import os
import subprocess
import sys
from collections.abc import Callable

from monitor.outputs.notify import notification_command
from monitor.outputs.wording import describe
from monitor.stream.reading import Reading

_MAX_RUNNING = 8  # commands that hang must not pile up


class Alerter:
    """Rings the bell, notifies the desktop and runs `command` in a shell, the values in its environment."""

    def __init__(self, command: str | None, report: Callable[[str], None]) -> None:
        self._command = command
        self._report = report
        self._running: list[subprocess.Popen[bytes]] = []
        self._active = False

    def add(self, reading: Reading) -> None:
        for process in [process for process in self._running if process.poll() is not None]:
            self._running.remove(process)
            if process.returncode and process.args == self._command:
                self._report(f"The --on-alert command failed with status {process.returncode}.")
        started, self._active = reading.alert and not self._active, reading.alert
        if not started:
            return
        if sys.stderr.isatty():
            print("\a", end="", file=sys.stderr, flush=True)
        if notify := notification_command(f"Sustained high reading: {describe(reading)}"):
            self._start(notify, {})
        if self._command:
            fields = ("time", "scale", "value", "low", "high", "speech")
            self._start(self._command, {f"SLEEPGAUGE_{name.upper()}": str(getattr(reading, name)) for name in fields})

    def _start(self, command: str | list[str], values: dict[str, str]) -> None:
        if len(self._running) >= _MAX_RUNNING:
            self._report("Earlier alert commands are still running, so this one was skipped.")
            return
        try:  # its output would corrupt the gauge or the JSON, and its input may be our audio
            quiet = subprocess.DEVNULL
            shell, environment = isinstance(command, str), os.environ | values
            process = subprocess.Popen(command, shell=shell, env=environment, stdin=quiet, stdout=quiet, stderr=quiet)
            self._running.append(process)
        except OSError as error:
            self._report(f"An alert command could not start: {error}.")
