"""The terminal: printing lines, reading keys, and its modes, which return to normal at the end and during Ctrl-Z."""

import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from monitor.outputs.drawing import ASCII, Glyphs, Line

_KEY_SEQUENCE = re.compile(r"\x1b(\[\[?[ -?]*|O)[@-~]")
_HIDE_CURSOR, _SHOW_CURSOR = b"\x1b[?25l", b"\x1b[?25h"
_OWN_SCREEN, _SHELLS_SCREEN = b"\x1b[?1049h", b"\x1b[?1049l"


def glyphs_for(console: Console) -> Glyphs:
    return Glyphs() if console.encoding.startswith("utf") else ASCII


@cache
def _style(name: str) -> Style:
    return Style.parse(name)


def segments(line: Line) -> list[Segment]:
    return [Segment(text, _style(style)) for text, style in line]


def print_lines(console: Console, lines: list[Line]) -> None:
    console.print(Segments(part for line in lines for part in (*segments(line), Segment.line())))


def read_keys() -> str:
    """The keys that have been pressed, if any. Does not wait. Arrows and the like are dropped: their codes end in
    letters, which would pass for other keys."""
    if sys.platform == "win32":
        import msvcrt

        keys = ""
        while msvcrt.kbhit():
            if (key := msvcrt.getwch()) in "\x00\xe0":
                msvcrt.getwch()
            else:
                keys += key
        return keys
    else:
        import select

        typed = os.read(0, 4096).decode("latin-1") if select.select([0], [], [], 0)[0] else ""
        return _KEY_SEQUENCE.sub("", typed)


@contextmanager
def taken_over(console: Console, *, keys: bool, on_resume: Callable[[], None]) -> Iterator[None]:
    """A screen of our own with no cursor and, with `keys`, no echo and no waiting for Enter."""
    if sys.platform == "win32":
        with console.screen():
            yield
    else:
        import termios
        import tty

        saved = termios.tcgetattr(0) if keys else None

        def enter() -> None:
            if keys:
                tty.setcbreak(0)
            os.write(console.file.fileno(), _OWN_SCREEN + _HIDE_CURSOR)
            on_resume()

        def leave() -> None:
            with suppress(termios.error, OSError):  # the terminal may have been closed
                if saved:
                    termios.tcsetattr(0, termios.TCSANOW, saved)
                os.write(console.file.fileno(), _SHELLS_SCREEN + _SHOW_CURSOR)

        try:
            enter()
            with _around_suspension(leave, enter):
                yield
        finally:
            leave()


def cursor_shown_while_suspended(console: Console) -> AbstractContextManager[None]:
    """For the time of a progress bar, which hides the cursor."""
    if not console.file.isatty():
        return nullcontext()
    descriptor = console.file.fileno()
    return _around_suspension(lambda: os.write(descriptor, _SHOW_CURSOR), lambda: os.write(descriptor, _HIDE_CURSOR))


@contextmanager
def _around_suspension(before: Callable[[], object], after: Callable[[], object]) -> Iterator[None]:
    """The two run in a signal handler, perhaps in the middle of drawing, so they must go around rich's buffer."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
    else:

        def suspend(*_: object) -> None:
            before()
            signal.signal(signal.SIGTSTP, earlier)
            signal.raise_signal(signal.SIGTSTP)
            signal.signal(signal.SIGTSTP, suspend)
            after()

        earlier = signal.signal(signal.SIGTSTP, suspend)
        try:
            yield
        finally:
            signal.signal(signal.SIGTSTP, earlier)
