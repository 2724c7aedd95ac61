"""Windows Python under wine, driven from Linux: its console in tmux, and its PortAudio on a virtual microphone."""

import os
import shlex
import subprocess

import soundfile

from tests.support import RATE, drowsy, json_lines, listen, lively
from tests.tmux import terminal
from tests.virtual_microphone import sound_server

COMMAND = ["wine", os.environ["WINE_PYTHON"], "-m", "monitor"]


def output(*arguments):
    return subprocess.check_output([*COMMAND, *arguments], input="", text=True, stderr=subprocess.PIPE, timeout=300)


def test_the_gauge_stays_in_place_in_a_console_without_escape_sequences(tmp_path):
    with terminal(tmp_path) as shell:
        shell.type(f"clear; {shlex.join(COMMAND)} demo --speed 2", "Enter")
        shown = shell.wait_for("0:12")
        assert shown.count("sleepgauge  ") == shown.count("90% band") == shown.count("q quit") == 1, shown
        shell.type("q")
        assert "q quit" not in shell.wait_for("Listened for")


def test_a_microphone_is_listed_once_and_heard_by_its_name(tmp_path):
    soundfile.write(tmp_path / "a.wav", drowsy(120), RATE)
    with sound_server(), subprocess.Popen(["paplay", tmp_path / "a.wav"]) as player:
        try:
            assert output("devices").count("Monitor of Null Output") == 1
            lines = json_lines(output("live", "--device", "null output", "--duration", "10", "--json", "--no-history"))
        finally:
            player.kill()
    assert lines[-1]["value"] > listen(lively(10))[-1].value + 15  # wherever in the loop it began
