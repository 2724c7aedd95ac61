import csv
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from tests.support import RATE, ROOT, drowsy, hiss, json_lines, lively, piece, posix_only, run, started


def test_the_demo_prints_the_public_json_and_stores_nothing(home):
    lines = json_lines(run("demo", "--speed", "max", "--json", "--hop", "1", "--window", "10").stdout)
    assert list(lines[0])[:8] == ["time", "state", "scale", "value", "low", "high", "speech", "alert"]
    assert [lines[0][name] for name in ("verdict", "calibrated", "markers", "clock")] == [None, True, None, None]
    assert [line["time"] for line in lines] == list(range(1, len(lines) + 1))
    assert lines[0]["value"] is None and lines[-1]["value"] > 55 and lines[-1]["speech"] == 10
    assert not home.exists()


def test_the_demo_goes_from_usual_to_one_alert_and_names_the_next_step():
    done = run("demo", "--speed", "max")
    lines = [line for line in done.stdout.splitlines() if "voice" in line]
    assert all("near your baseline" in line for line in lines[:20])
    assert "drowsy" in lines[-1] and "flatter" in lines[-1] and lines[-1].endswith("ALERT")
    assert "Alerts: 1." in done.stderr and "run `sleepgauge`" in done.stderr.splitlines()[-1]


def test_score_goes_on_past_a_bad_file(wav, tmp_path):
    wav(lively(2), "=a [b] é.wav"), wav(hiss(3), "quiet.wav"), wav(drowsy(5), "low.wav")
    (tmp_path / "notes.wav").write_text("not audio")
    done = run(
        "score", "=a [b] é.wav", "notes.wav", "quiet.wav", "low.wav", status=1, cwd=tmp_path, env={"PYTHONUTF8": "1"}
    )
    header, first, bad, quiet, low = csv.reader(done.stdout.splitlines())
    assert (header, first[0], bad[1], quiet[1]) == (["file_name", "prediction"], "'=a [b] é.wav", "", "")
    assert float(first[1]) < float(low[1]) and "notes.wav is empty, damaged or not audio" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (("replay", "absent.wav"), 1, "Cannot open absent.wav"),
        (("replay", ROOT / "LICENSE"), 1, "not audio"),
        (("demo", "--model", ROOT / "LICENSE"), 1, "not a model file"),
        (("demo", "--profile", "nobody"), 1, "sleepgauge calibrate"),
        (("demo", "--window", "nan"), 2, "from 3 to 300"),
        (("checkin", "--kss", "10"), 2, "from 1 to 9"),
        (("forget",), 1, "Say what to erase"),
    ],
)
def test_bad_input_gets_one_line(arguments, status, cause):
    (line,) = run(*arguments, status=status).stderr.splitlines()
    assert cause in line


def test_a_report_never_overwrites_its_recording(wav):
    path = wav(lively(2))
    assert "would be lost" in run("replay", path, "--report", path, status=1).stderr


@posix_only
def test_a_replay_with_a_profile_alerts_runs_the_command_and_reports(wav, tmp_path):
    path = wav(np.concatenate([piece(11, 47), drowsy(20)]), "<b>.wav")
    run("calibrate", "--file", wav(lively(22)))
    os.mkfifo(tmp_path / "told")
    options = "--json", "--speed", "max", "--report", tmp_path / "r.html"
    # The command blocks on the pipe until the replay is over, which shows that the stream does not wait for it.
    done = run(
        "replay", path, "--profile", "default", *options, "--on-alert", f"echo $SLEEPGAUGE_VALUE > {tmp_path}/told"
    )
    first = next(line for line in json_lines(done.stdout) if line["alert"])
    assert first["time"] > 10 and float((tmp_path / "told").read_text()) == first["value"]
    assert "&lt;b&gt;.wav" in (tmp_path / "r.html").read_text("utf-8")
    assert not any(line["alert"] for line in json_lines(run("replay", path, *options).stdout))


@posix_only
def test_an_alert_between_two_hops_runs_the_command(wav, tmp_path):
    run("calibrate", "--file", wav(lively(22)))
    os.mkfifo(tmp_path / "told")
    path, command = wav(np.concatenate([drowsy(20), np.tile(piece(11, 17), 10)])), f"echo ran > {tmp_path}/told"
    done = run("replay", path, "--profile", "default", "--speed", "max", "--hop", 80, "--on-alert", command)
    assert "Alerts: 1" in done.stderr and (tmp_path / "told").read_text() == "ran\n"


def test_score_applies_a_profile(wav):
    run("calibrate", "--file", wav(piece(26, 36)))
    plain, personal = (run("score", wav(piece(36, 47)), *more).stdout for more in ((), ("--profile", "default")))
    assert abs(float(personal.rpartition(",")[2]) - 50) < 8 < float(plain.rpartition(",")[2]) - 50


def test_a_checkin_asks_first_and_can_be_listed_and_removed(wav):
    done = run("checkin", "--file", wav(lively(6)), "--at", "2026-05-01T23:30", input=b"12\n3\n")
    assert "fighting sleep" in done.stderr and "no check-in yet when you felt sleepy" in done.stdout
    assert "2026-05-01 23:30  KSS 3" in run("checkin", "--list").stdout
    run("checkin", "--remove", "1")
    assert run("checkin", "--list").stdout == ""


@posix_only
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, "closed pipe"])
def test_it_stops_even_while_its_input_has_stalled(wav, how):
    with started("replay", "-", "--json", "--speed", "max", stdin=subprocess.PIPE) as process:
        process.stdin.write(wav(lively(60)).read_bytes()[: 2 * 6 * RATE])
        process.stdin.flush()
        while json_lines(process.stdout.readline())[0]["time"] < 5:
            pass
        time.sleep(0.3)
        process.stdout.close() if how == "closed pipe" else process.send_signal(how)
        process.wait(30)
        errors = process.stderr.read()
    assert b"Listened for" in errors and b"Traceback" not in errors


def test_warming_up_leaves_nothing_to_compile():
    code = """
import gc, numba, numpy as np
from monitor import Monitor
from monitor.stream.warmup import warm_up
from tests.support import lively
count = lambda: sum(len(f.signatures) for f in gc.get_objects() if isinstance(f, numba.core.registry.CPUDispatcher))
warm_up()
before = count()
with Monitor() as monitor:
    for block in np.split(np.stack([lively(5)] * 2, axis=1), 20):
        monitor.push(block)
print(before, count())
"""
    before, after = subprocess.check_output([sys.executable, "-c", code]).split()
    assert before == after != b"0"
