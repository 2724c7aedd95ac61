"""The gauge under a real shell, in tmux."""

import shlex

import numpy as np
import pytest

from monitor.outputs.wording import KSS_STEPS, RATING_QUESTION
from tests.support import COMMAND, lively, posix_only, run, stranger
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


def test_prompts_break_between_words(tmp_path):
    with terminal(tmp_path, 30, 40) as narrow:
        narrow.type(f"clear; {shlex.join(COMMAND)} checkin", "Enter")
        words = narrow.wait_for("Your rating").split()
    assert " ".join(words).startswith(f"{RATING_QUESTION} 1 extremely awake") and KSS_STEPS[6] in " ".join(words)


def test_m_lets_a_voice_in_that_was_turned_away(shell, wav):
    run("calibrate", "--file", wav(lively(22)))
    path = wav(np.concatenate([lively(8), stranger(200)]))
    shell.type(f"{shlex.join(COMMAND)} replay {path} --profile default --speed 4", "Enter")
    shell.wait_for("m this is me")
    shell.type("m")
    shell.wait_for("this voice as yours")
    shell.wait_for("90% band")
