"""The three standard streams, made to behave alike on every system."""

import errno
import io
import os
import sys
from typing import Any

from monitor.errors import SleepgaugeError


class _Redirected(io.FileIO):
    """A file or a pipe that holds nothing back, so that the end of a stopped run never waits for its reader."""

    def write(self, data: Any, /) -> int:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[super().write(rest) or 0 :]
        except OSError as error:
            if error.errno == errno.EINVAL:  # how Windows reports a pipe whose reader has gone
                raise BrokenPipeError from None
            raise
        return len(data)


def set_up_streams() -> None:
    """Redirected text is UTF-8 unless PYTHONIOENCODING says otherwise. Raises if the output is closed."""
    output_is_closed = sys.stdout is None
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # or the next file to be opened would take its descriptor
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode, encoding="utf-8", closefd=False))
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream.isatty():
            stream.reconfigure(errors="backslashreplace")
        else:
            encoding = stream.encoding if os.environ.get("PYTHONIOENCODING") else "utf-8"
            file = _Redirected(stream.fileno(), "w", closefd=False)
            setattr(sys, name, io.TextIOWrapper(file, encoding, "backslashreplace", line_buffering=name == "stderr"))
    if output_is_closed:
        raise SleepgaugeError(f"Standard output is closed. Send it to a file, or to {os.devnull}.")
