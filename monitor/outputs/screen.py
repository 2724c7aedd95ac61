"""The terminal: paints the lines of the gauge that have changed, and reads keys."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import zip_longest
from typing import Self

from rich.console import Console
from rich.control import Control
from rich.segment import Segment, Segments
from rich.style import Style

from monitor.outputs.gauge import ASCII, Glyphs, Line, Status, draw
from monitor.outputs.trend import Trend

_LEAST_SECONDS_APART = 0.1
_LEVEL_STEP_DB = 3  # one cell of the meter


def glyphs_for(console: Console) -> Glyphs:
    return Glyphs() if console.encoding.startswith("utf") else ASCII


@cache
def _style(name: str) -> Style:
    return Style.parse(name)


def segments(line: Line) -> list[Segment]:
    return [Segment(text, _style(style)) for text, style in line]


def print_lines(console: Console, lines: list[Line]) -> None:
    console.print(Segments(part for line in lines for part in (*segments(line), Segment.line())))


class Screen:
    """Takes over the terminal while it is entered, and restores it afterwards."""

    def __init__(self, *, keys: bool) -> None:
        self.keys = keys and sys.stdin is not None and sys.stdin.isatty()
        self.lines: list[Line] = []
        self.console = Console()
        self._glyphs = glyphs_for(self.console)
        self._size = (0, 0)
        self._painted = self._level_db = 0.0
        self._news: object = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self.keys:
                stack.enter_context(_single_keys())
            stack.enter_context(self.console.screen())
            self._restore = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._restore.close()

    def paint(self, status: Status, trend: Trend, *, force: bool = False) -> None:
        # In a quiet room only the clock moves, and drawing would be most of the work.
        latest = trend.latest
        news = latest and (int(latest.time), latest.state, latest.value, latest.alert), status.speaking, status.notice
        still = news == self._news and not abs(status.level_db - self._level_db) > _LEVEL_STEP_DB
        if not force and (still or time.monotonic() - self._painted < _LEAST_SECONDS_APART):
            return
        self._painted, self._news, self._level_db = time.monotonic(), news, status.level_db
        width, height = size = self.console.size
        changes = []
        if size != self._size:
            self._size, self.lines, changes = size, [], [Control.clear().segment]
        lines = draw(status, trend, max(20, width - 1), height, self._glyphs)
        for row, (new, old) in enumerate(zip_longest(lines, self.lines, fillvalue=())):
            if new != old:
                changes += [Control.move_to(0, row).segment, *Segment.adjust_line_length(segments(new), width - 1)]
        self.lines = lines
        if changes:
            self.console.print(Segments(changes), crop=False)

    def key(self) -> str:
        """A key that has been pressed, or nothing. Does not wait."""
        if not self.keys:
            return ""
        if sys.platform == "win32":
            import msvcrt

            return msvcrt.getwch() if msvcrt.kbhit() else ""
        else:
            import select

            return os.read(0, 1).decode("latin-1") if select.select([0], [], [], 0)[0] else ""


@contextmanager
def _single_keys() -> Iterator[None]:
    if sys.platform == "win32":
        yield
    else:
        import termios
        import tty

        saved = termios.tcgetattr(0)
        tty.setcbreak(0)
        try:
            yield
        finally:
            with suppress(termios.error):  # the terminal may have been closed
                termios.tcsetattr(0, termios.TCSANOW, saved)
