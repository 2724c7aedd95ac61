"""The gauge under a real shell, in tmux."""

import shlex

import pytest

from tests.support import COMMAND, posix_only
from tests.tmux import terminal

pytestmark = posix_only


@pytest.fixture
def shell(tmp_path):
    with terminal(tmp_path) as opened:
        yield opened


def test_ctrl_z_gives_the_terminal_back_and_fg_takes_it_again(shell):
    shell.type(f"{shlex.join(COMMAND)} demo", "Enter")
    shell.wait_for("q quit")
    assert shell.modes() == {"own screen"}
    shell.type("C-z")
    shell.wait_for("Stopped")
    assert shell.modes() == {"cursor"}
    shell.type("fg", "Enter")
    assert shell.wait_for("q quit").startswith("sleepgauge")
    shell.type("q")
    shell.wait_for("Listened for")
    assert shell.modes() == {"cursor"}
