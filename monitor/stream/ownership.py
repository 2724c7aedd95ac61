"""Lets one caller at a time use a stream, and only in the process that made it."""

import os
import threading

from monitor.errors import SleepgaugeError


class Ownership:
    """Threads take turns in its `with` block. Raises where waiting would never end."""

    def __init__(self) -> None:
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._in_use = False

    @property
    def is_inherited(self) -> bool:
        """Whether this is a forked child, to which openSMILE's thread has not come along."""
        return os.getpid() != self._process

    def __enter__(self) -> None:
        if self.is_inherited:
            raise SleepgaugeError("This Monitor belongs to the parent process. Make a new one after the fork.")
        self._lock.acquire()
        if self._in_use:  # by this very thread, so from a signal handler or a speaker filter
            self._lock.release()
            raise SleepgaugeError("The Monitor is in the middle of another call. Call it once that has returned.")
        self._in_use = True

    def __exit__(self, *_: object) -> None:
        self._in_use = False
        self._lock.release()
