"""A newcomer's first shift: the real gauge in a terminal, on a virtual microphone."""

import json
import os
import shlex
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest

from monitor.audio.recording import Recording, read_clip
from monitor.places import ASSETS
from tests.support import COMMAND, RATE, need_programs, posix_only, run
from tests.tmux import terminal
from tests.virtual_microphone import sound_server


@contextmanager
def speaking(path):
    with subprocess.Popen(["paplay", path]) as player:
        try:
            yield
        finally:
            player.kill()


@posix_only
@pytest.mark.slow
def test_from_the_first_start_to_the_report(tmp_path, home, wav, monkeypatch):
    need_programs("pulseaudio", "pactl", "paplay")
    rested, demo = (read_clip(Recording(ASSETS / name)) for name in ("demo-rested.opus", "demo.opus"))
    notifier, notified = tmp_path / "bin" / "notify-send", tmp_path / "notified"
    notifier.parent.mkdir()
    notifier.write_text(f'#!/bin/sh\necho "$3" >> {shlex.quote(str(notified))}\n')
    notifier.chmod(0o755)
    monkeypatch.setenv("PATH", f"{notifier.parent}{os.pathsep}{os.environ['PATH']}")

    with sound_server(), terminal(tmp_path) as shell:
        shell.type(f"{shlex.join(COMMAND)} --window 10 --alert-repeat 2", "Enter")
        shown = shell.wait_for("Do you feel")
        assert all(part in shown for part in ("default", "null.monitor", "off: there is no baseline", "0 of 8"))
        with speaking(wav(np.concatenate([rested, demo[: 13 * RATE], rested]))):
            shell.wait_for("90% band")
            assert json.loads(run("status", "--json").stdout)["value"] is None
            assert [path.name for path in home.iterdir()] == ["running"]
            shell.type("y")
            shell.wait_for("of 30 s")
            assert [path.name for path in home.iterdir()] == ["running"]
            shell.wait_for("on, for speech that stays above")
        with speaking(wav(np.tile(demo[20 * RATE :], 4), "drowsy.wav")):
            assert "than usual" in shell.wait_for("ALERT")
            assert run("status").stdout.startswith("ALERT")
            while not notified.exists() or "still on" not in notified.read_text():
                shell.wait_for("this one repeats")
            shell.type("s")
            shell.wait_for("snoozed for 15 min")
            shell.type("Up", "k")  # the arrow's code ends in A, which must not acknowledge
            shown, before = shell.wait_for("fighting sleep"), notified.read_text()
            assert "band" not in shown and "ALERT" not in shown and "drowsy" not in shown
            shell.type("8")
            shell.wait_for("1 of 8 check-ins")
            shell.tmux("resize-window", "-x", "40", "-y", "12")
            assert "snoozed" in shell.wait_for("KSS 1 of 8") and notified.read_text() == before
        shell.type("q")
        shell.wait_for("Listened for")

    (shift,) = json.loads(run("report", "--json", "--html", tmp_path / "a.html").stdout)["shifts"]
    assert shift["alerts"] == 1 and shift["alert_seconds"] > 20 and shift["peak"] > 70 and shift["speech_seconds"] > 25
    assert "check-in, KSS 8" in run("report").stdout and "Each dot is a check-in" in (tmp_path / "a.html").read_text()
    assert not (home / "running").exists()
