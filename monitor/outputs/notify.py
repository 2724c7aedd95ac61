"""The bell, desktop notifications and the user's command.

Each is a process of its own, so that a slow desktop cannot hold up the stream.
No library serves all three systems: those that use macOS's own interface need a signed Python, and
Homebrew's and uv's are not.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable

from monitor.stream.run import Run

_MAX_RUNNING = 8  # commands that hang must not pile up
_TITLE = "sleepgauge"
_MAC_SCRIPT = ("on run argv", f'display notification (item 1 of argv) with title "{_TITLE}"', "end run")
_WINDOWS_SCRIPT = f"import sys, plyer; plyer.notification.notify('{_TITLE}', sys.argv[1], '{_TITLE}')"


def notification_command(message: str) -> list[str] | None:
    """The program and arguments that show `message`, or None if there is no way to."""
    if sys.platform == "win32":
        return [sys.executable, "-P", "-c", _WINDOWS_SCRIPT, message]
    elif sys.platform == "darwin":
        return ["osascript", *(part for line in _MAC_SCRIPT for part in ("-e", line)), message]
    else:
        return ["notify-send", "--", _TITLE, message] if shutil.which("notify-send") else None


class Notifier:
    """Reaches a user who is not watching. `clock` gives seconds that never go back."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._started = clock, clock()
        self._running: list[subprocess.Popen[bytes]] = []

    def lived_seconds(self, stream_seconds: float) -> float:
        """The time by which to repeat and to wait: a replay at full speed must not notify every moment."""
        return min(stream_seconds, self._clock() - self._started)

    def notify(self, run: Run, message: str) -> None:
        if sys.stderr.isatty():
            print("\a", end="", file=sys.stderr, flush=True)
        if command := notification_command(message):
            self.start(run, command, {})

    def start(self, run: Run, command: str | list[str], values: dict[str, str]) -> None:
        """A string runs in a shell. The `values` join its environment."""
        self.collect(run)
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

    def collect(self, run: Run) -> None:
        """Let go of the processes that have ended."""
        for process in [process for process in self._running if process.poll() is not None]:
            self._running.remove(process)
            if process.returncode and isinstance(process.args, str):
                run.tell(f"The --on-alert command failed with status {process.returncode}.")
