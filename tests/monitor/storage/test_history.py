import csv
from datetime import UTC, datetime, timedelta

import pytest

from monitor import Profile, Reading
from monitor.model.scales import Scale
from monitor.outputs.recorder import Recorder
from monitor.outputs.timeline import from_history, local
from monitor.storage.history import History
from tests.support import lively, posix_only, run

# Clocks in Berlin go back at 01:00 UTC, so this local day has 25 hours.
START = datetime(2026, 10, 24, 22, tzinfo=UTC).timestamp()
BERLIN = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}


def reading(value, alert=False):
    return Reading(0, "ok", Scale.VOICE, value, value - 5, value + 5, 20, alert)


def fill(profile="default"):
    history = History(profile)
    history.save([history.row(reading(61.25, at == 30), START + 600 * at, calibrated=True) for at in range(-6, 160)])
    return history


@posix_only
def test_a_day_with_a_clock_change_is_whole(tmp_path):
    assert fill().path.stat().st_mode & 0o077 == 0
    shown = run(
        "report", "--date", "2026-10-25", "--csv", tmp_path / "a.csv", "--html", tmp_path / "a.html", env=BERLIN
    )
    times = [row["time"] for row in csv.DictReader((tmp_path / "a.csv").read_text().splitlines())]
    assert len(times) == 25 * 6
    assert {"2026-10-25T02:30:00.000+02:00", "2026-10-25T02:30:00.000+01:00"} <= set(times)
    assert "mean 61" in shown.stdout and "04:00 CET  alert" in shown.stdout
    page = (tmp_path / "a.html").read_text("utf-8")
    assert page.count("<svg") == 2 and "src=" not in page


def test_quarters_sum_to_the_readings():
    minutes, quarters = (fill().stretches(START, START + 86_400, by_minute=flag) for flag in (True, False))
    assert sum(one.value for one in minutes) == pytest.approx(sum(one.value for one in quarters)) == 144 * 61.25


def test_a_disk_that_refuses_is_reported_and_stops_nothing(home):
    home.write_text("a file where the folder should be")
    messages = []
    with Recorder(History("default"), messages.append) as recorder:
        recorder.add(reading(50), START, calibrated=False)
    assert len(messages) == 1 and "not being saved" in messages[0]


def test_forget_leaves_no_trace_of_a_profile_and_spares_others(home, wav):
    run("calibrate", "--file", wav(lively(6)), "--profile", "zebra")
    fill("zebra"), fill()
    run("forget", "--profile", "zebra", "--yes")
    files = [path for path in home.rglob("*") if path.is_file()]
    assert [path.name for path in files] == ["history.db"] and b"zebra" not in files[0].read_bytes()
    assert History("default").latest_time()
    run("forget", "--history", "--yes")
    assert not files[0].exists()


def test_a_report_counts_an_alert_with_pauses_once():
    history, minutes = History("default"), {0: True, 5: True, 20: True, 21: False, 22: True, 90: True}
    history.save([history.row(reading(70, alert), START + 60 * at, calibrated=True) for at, alert in minutes.items()])
    timeline = from_history(Profile(), local(START).date() + timedelta(1), 2)
    assert timeline.alerts() == [START + 60 * at for at in (0, 22, 90)]
