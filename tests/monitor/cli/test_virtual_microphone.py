"""Through the real PortAudio, from a PulseAudio server of the test's own."""

import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import numpy as np
import pytest

from tests.support import drowsy, json_lines, lively, need_programs, run, started
from tests.virtual_microphone import sound_server

pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")


@pytest.fixture
def server():
    need_programs("pulseaudio", "pactl", "paplay")
    with sound_server() as process:
        yield process


@pytest.fixture
def play(server, wav):
    players = []
    yield lambda samples: players.append(
        subprocess.Popen(["paplay", wav(samples, f"{len(players)}.wav")], stderr=subprocess.DEVNULL)
    )
    for player in players:
        player.kill()
        player.wait()


def until(process, state):
    for _ in range(60):
        if (line := json_lines(process.stdout.readline())[0])["state"] == state:
            return line
    pytest.fail(f"the state never became {state}")


def test_live_reads_what_a_replay_reads_and_a_kill_spares_the_history(play, wav, home):
    with started("live", "--json") as process:
        until(process, "no_signal")
        play(drowsy(16))
        lines = [until(process, "ok") for _ in range(24)]
        run("checkin", "--kss", "7", "--file", wav(drowsy(6)))
    replayed = [line["value"] for line in json_lines(run("replay", wav(drowsy(16)), "--json", "--speed", "max").stdout)]
    assert np.mean([line["value"] for line in lines]) == pytest.approx(
        np.mean(list(filter(None, replayed))[:24]), abs=3
    )
    with closing(sqlite3.connect(home / "history.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        assert database.execute("SELECT count() FROM readings").fetchone()[0] >= 10


@pytest.mark.parametrize("fault", ["stall", "unplug"])
def test_a_lost_device_is_shown_and_reopened(server, play, home, fault):
    with started("live", "--json", "--no-history") as process:
        before = until(process, "no_signal")
        if fault == "stall":
            server.send_signal(signal.SIGSTOP)
        else:
            subprocess.run(["pactl", "unload-module", "module-null-sink"], check=True)
        assert until(process, "no_device")["time"] <= before["time"] + 3
        if fault == "stall":
            server.send_signal(signal.SIGCONT)
        else:
            time.sleep(2)
            subprocess.run(["pactl", "load-module", "module-null-sink", "norewinds=1"], check=True)
        play(lively(30))
        until(process, "ok")
        server.send_signal(signal.SIGSTOP)
        process.terminate()
        assert process.wait(30) == 0 and b"Audio lost" in process.stderr.read()
    assert not home.exists()


@pytest.mark.slow
def test_a_calibration_at_the_microphone_belongs_to_it(play):
    play(lively(45))
    assert "Calibrated on" in run("calibrate").stdout
    assert "null.monitor" in run("checkin", "--list").stdout
    with started("live", "--json", "--no-history") as process:
        line = until(process, "ok")
    assert line["calibrated"] and line["clock"] and line["low"] < 50 < line["high"]


def test_the_doctor_tells_a_muted_microphone_from_a_good_one(play):
    assert "Unmute" in run("doctor", status=1).stdout
    play(lively(30))
    assert "fit to read" in run("doctor").stdout
    assert "default" in run("devices").stdout


def test_a_sound_servers_sources_are_listed_and_opened_by_name_and_never_swapped(play):
    load = ["pactl", "load-module", "module-null-sink", "sink_name=headset", "norewinds=1"]
    module = subprocess.check_output(load).strip()
    listed = run("devices").stdout
    assert "null.monitor" in listed and "headset.monitor" in listed and "pulse" not in listed
    play(lively(60))
    with started("live", "--json", "--no-history", "--device", "headset.monitor") as process:
        until(process, "no_signal")  # the default source has speech
        subprocess.run(["pactl", "unload-module", module], check=True)
        until(process, "no_device")


def test_a_key_pauses_the_gauge_and_ctrl_c_restores_the_terminal(server):
    ours, theirs = pty.openpty()
    settings, shown = termios.tcgetattr(theirs), b""
    env = os.environ | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
    with started("live", stdin=theirs, stdout=theirs, stderr=theirs, env=env) as process:
        for awaited, action in (
            (b"Listening", lambda: os.write(ours, b" ")),
            (b"Paused", lambda: process.send_signal(signal.SIGINT)),
        ):
            while awaited not in shown:
                shown += os.read(ours, 4096)
            action()
        while b"Listened for" not in shown:
            shown += os.read(ours, 4096)
        assert process.wait(30) == 0
    assert b"\x1b[?1049l" in shown and termios.tcgetattr(theirs) == settings
    os.close(ours), os.close(theirs)
