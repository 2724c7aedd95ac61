"""The terminal: paints the lines of the gauge that have changed, and reads keys."""

import os
import sys
import time
from itertools import zip_longest
from typing import Self

from rich.console import Console
from rich.control import Control
from rich.segment import ControlType, Segment, Segments

from monitor.outputs.drawing import Line
from monitor.outputs.gauge.contents import GaugeContents
from monitor.outputs.gauge.layout import draw
from monitor.outputs.terminal import glyphs_for, read_keys, segments, taken_over

_LEAST_SECONDS_APART = 0.1
_LEVEL_STEP_DB = 3  # one cell of the meter
_ERASE_REST = Control((ControlType.ERASE_IN_LINE, 0)).segment
_TO_LEFT = Control(ControlType.CARRIAGE_RETURN).segment
_UP = Control.move(y=-1).segment


class Screen:
    """Takes over the terminal while it is entered, and restores it afterwards."""

    def __init__(self, *, keys: bool) -> None:
        self.keys = keys and sys.stdin is not None and sys.stdin.isatty()
        self.lines: list[Line] = []
        self._shown: list[Line] = []
        self.console = Console()
        self._glyphs = glyphs_for(self.console)
        self._size = (0, 0)
        self._painted = self._level_db = 0.0
        self._news: object = None

    def __enter__(self) -> Self:
        self._terminal = taken_over(self.console, keys=self.keys, on_resume=self._start_afresh)
        self._terminal.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        if self.console.legacy_windows:  # it has no second screen that takes the picture away
            self._show([])
        self._terminal.__exit__(None, None, None)

    def paint(self, contents: GaugeContents, *, force: bool = False) -> None:
        # In a quiet room only the clock moves, and drawing would be most of the work.
        latest = contents.trend.latest
        news = (
            latest and (int(latest.time), latest.state, latest.value, latest.alert),
            contents.speaking,
            contents.notice,
            contents.prompt,
        )
        still = news == self._news and not abs(contents.level_db - self._level_db) > _LEVEL_STEP_DB
        if not force and (still or time.monotonic() - self._painted < _LEAST_SECONDS_APART):
            return
        self._painted, self._news, self._level_db = time.monotonic(), news, contents.level_db
        # rich prefers $COLUMNS, which misses a resize.
        measured = (0, 0) if sys.platform == "win32" else os.get_terminal_size(self.console.file.fileno())
        width, height = size = measured if all(measured) else self.console.size
        if size != self._size and not self.console.legacy_windows:
            self.console.control(Control.clear(), Control.home())
            self._shown = []
        self._size = size
        self.lines = draw(contents, max(20, width - 1), height, self._glyphs)
        self._show(self.lines)

    def pressed(self) -> str:
        """The keys that have been pressed, if any. Does not wait."""
        return read_keys() if self.keys else ""

    def _start_afresh(self) -> None:
        self._size, self._news = (0, 0), None

    def _show(self, lines: list[Line]) -> None:
        """The cursor rests at the top left and moves a line at a time: all that an old Windows console can do."""
        changes, at = [], 0
        for row, (new, old) in enumerate(zip_longest(lines, self._shown, fillvalue=())):
            if new != old:
                changes += [Segment("\n" * (row - at)), *segments(new), _ERASE_REST, _TO_LEFT]
                at = row
        self._shown = lines
        if changes:
            self.console.print(Segments([*changes, *[_UP] * at]), crop=False)
