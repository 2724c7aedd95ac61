"""A shell in a private tmux, to type into and to look at."""

import subprocess
import time
from contextlib import contextmanager

import pytest

from tests.support import need_programs


class Terminal:
    def __init__(self, socket):
        self._socket = socket

    def tmux(self, *arguments):
        return subprocess.check_output(["tmux", "-u", "-f", "/dev/null", "-S", self._socket, *arguments], text=True)

    def type(self, *keys):
        self.tmux("send-keys", *keys)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def wait_for(self, text, seconds=120):
        for _ in range(10 * seconds):
            if text in (shown := self.screen()):
                return shown
            time.sleep(0.1)
        pytest.fail(f"'{text}' never appeared on:\n{shown}")

    def modes(self):
        flags = self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}").split()
        return {name for name, flag in zip(("own screen", "cursor"), flags, strict=True) if flag == "1"}


@contextmanager
def terminal(folder, width=80, height=24):
    need_programs("tmux", "bash")
    opened = Terminal(str(folder / "t"))
    opened.tmux("new", "-d", "-x", str(width), "-y", str(height), "LC_ALL=C.UTF-8 bash --norc")
    try:
        yield opened
    finally:
        opened.tmux("kill-server")
