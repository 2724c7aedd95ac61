import csv
import json
from datetime import UTC, datetime

import numpy as np
import pytest

from monitor import Run, RunSettings
from monitor.outputs.recorder import Recorder
from monitor.storage.history import History
from tests.support import Script, drowsy, hiss, history_rows, json_lines, lively, moment, piece, posix_only, run

# Clocks in Berlin go back at 01:00 UTC, so this local day has 25 hours.
START = datetime(2026, 10, 24, 22, tzinfo=UTC).timestamp()
BERLIN = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}


def night(number):
    """Eight hours from 22:00 in summer time. In the last, it alerts `number` + 1 times for a minute."""
    start = START - 7200 + 86_400 * number
    for minute in range(480):
        alert = minute in range(420, 421 + 2 * number, 2)
        value, state = (None, "noisy") if 60 <= minute < 70 else (80 if alert else 50, None)
        yield moment(start + 60 * (minute + 1), value, seconds=60, state=state, alert=alert)


def fill(nights=1, profile="default"):
    history = History(profile)
    history.save(history_rows((one for number in range(nights) for one in night(number)), profile))
    return history


def shifts(*options):
    return json.loads(run("report", "--json", *options, env=BERLIN).stdout)["shifts"]


@posix_only
def test_a_night_with_a_clock_change_is_one_whole_shift(tmp_path):
    assert fill().path.stat().st_mode & 0o077 == 0
    (shift,) = shifts()
    assert (shift["start"], shift["end"]) == ("2026-10-24T22:00:00+02:00", "2026-10-25T05:00:00+01:00")
    assert [shift[name] for name in ("speech_seconds", "peak", "alerts", "alert_seconds")] == [470 * 60, 80, 1, 60]
    assert shift["mean"] == pytest.approx(50 + 30 / 470, abs=1e-3) and shift["unread_seconds"] == {"noisy": 600}
    shown = run("report", "--csv", tmp_path / "a.csv", "--html", tmp_path / "a.html", env=BERLIN).stdout
    times = [row["time"] for row in csv.DictReader((tmp_path / "a.csv").read_text().splitlines())]
    assert len(times) == 470 and {"2026-10-25T02:30:00.000+02:00", "2026-10-25T02:30:00.000+01:00"} <= set(times)
    page = (tmp_path / "a.html").read_text("utf-8")
    assert all("noisy 10m 00s" in text and "alert for 1m 00s, peak 80" in text for text in (shown, page))
    assert "50: you when rested" in page and "src=" not in page
    assert run("report", "--date", "2026-10-25", "--csv", "-", env=BERLIN).stdout.count("\n2026-10-25") == 361


@posix_only
def test_counts_are_the_same_at_any_range(tmp_path):
    fill(7)
    week = shifts("--days", 7)
    assert [shift["alerts"] for shift in week] == [1, 2, 3, 4, 5, 6, 7]
    assert shifts("--days", 365) == week and shifts() == week[-1:] and shifts("--date", "2026-10-26") == week[2:3]
    shown = run("report", "--days", 7, "--html", tmp_path / "a.html", env=BERLIN | {"COLUMNS": "40"}).stdout
    assert "Alerts: 28" in " ".join(shown.split()) and max(map(len, shown.splitlines())) <= 40
    assert "highest 7 to 8 hours in" in (tmp_path / "a.html").read_text("utf-8")


def test_a_kept_replay_is_counted_exactly_whatever_the_hop_and_only_once(wav):
    run("calibrate", "--file", wav(lively(22)))
    path = wav(np.concatenate([piece(11, 47), drowsy(20), np.zeros(10 * 16_000), (lively(8) * 60).clip(-1, 1)]))

    def replay(day, hop):
        options = "--keep", "--at", f"2026-03-0{day}T23:59:30Z", "--speed", "max", "--json", "--hop", hop
        return run("replay", path, "--profile", "default", *options)

    lines = json_lines(replay(3, 0.5).stdout)
    replay(1, 60)
    assert "not kept again" in replay(3, 1).stderr
    sparse, dense = shifts("--days", 5)
    values, states = [one["value"] for one in lines if one["value"] is not None], [one["state"] for one in lines]
    assert (dense["mean"], dense["peak"]) == (pytest.approx(np.mean(values), abs=1e-3), max(values))
    assert dense["unread_seconds"] == {state: states.count(state) / 2 for state in set(states) - {"ok", "listening"}}
    assert dense["alerts"] == 1 and dense["alert_seconds"] == (sum(one["alert"] for one in lines) - 1) / 2
    assert 35 < dense["speech_seconds"] < 56 and dense["unread_seconds"]["clipping"] > 4
    for name in ("speech_seconds", "mean", "peak", "alerts", "alert_seconds", "unread_seconds"):
        assert sparse[name] == dense[name]


def test_recordings_with_no_time_follow_one_another(wav):
    run("calibrate", "--file", wav(lively(10)))
    for samples in (piece(11, 31), piece(26, 46)):
        run("replay", wav(samples), "--profile", "default", "--keep", "--speed", "max")
    shift = History("default").latest_shift()
    assert shift.end - shift.start == pytest.approx(40, abs=0.1) and shift.speech_seconds > 28


def recorded(*steps):
    messages = []
    with Recorder(History("default"), messages.append) as recorder:
        Run(Script("desk", *steps), settings=RunSettings(learn=True), listeners=[recorder]).run()
    return messages


def test_a_run_that_read_nothing_leaves_a_trace():
    assert not recorded(hiss(1), np.zeros(160_000, np.float32))
    (shift,) = shifts()
    assert shift["mean"] is shift["peak"] is None and 7 < shift["unread_seconds"]["no_signal"] < 10
    assert "muted" in run("report").stdout


def test_a_disk_that_refuses_is_reported_and_stops_nothing(home):
    home.write_text("a file where the folder should be")
    (message,) = recorded(lively(5))
    assert "not being saved" in message


def test_an_unknown_profile_is_named_as_such():
    fill(profile="anna")
    assert "no profile 'ana'" in run("report", "--profile", "ana", status=1).stderr
    assert len(shifts("--profile", "Anna")) == 1 and shifts() == []


def test_forget_leaves_no_trace_of_a_profile_and_spares_others(home, wav):
    run("calibrate", "--file", wav(lively(6)), "--profile", "zebra")
    fill(profile="zebra"), fill()
    run("forget", "--profile", "zebra", "--yes")
    files = [path for path in home.rglob("*") if path.is_file()]
    assert [path.name for path in files] == ["history.db"] and b"zebra" not in files[0].read_bytes()
    assert History("default").latest_shift()
    run("forget", "--history", "--yes")
    assert not files[0].exists()
