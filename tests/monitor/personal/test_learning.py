"""A profile from day to day, through runs and commands."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from monitor import Listener, Profile, Run, RunSettings, SleepgaugeError, load_model
from monitor.personal import days as stored_days
from monitor.personal.adapt import adapt
from monitor.personal.days import Day
from monitor.personal.enrol import enrol
from monitor.personal.profile import RECORDING
from tests.support import demo, drowsy, frames_of, hiss, json_lines, listen, lively, piece, run, stranger

MODEL, FIRST = load_model(), datetime(2026, 3, 1, 9, tzinfo=UTC)


def calibrate(samples, microphone=RECORDING, **options):
    return enrol(MODEL, Profile(), frames_of(samples), microphone, FIRST, **options)


class Blocks(Listener):
    """A recording, and a listener to its run."""

    name = "blocks"

    def __init__(self, *parts, action=None):
        self._samples, self._action = np.concatenate(parts), action
        self.readings, self.alerts, self.messages = [], [], []

    def __iter__(self):
        return iter(np.array_split(self._samples, len(self._samples) // 16_000))

    def on_reading(self, run, reading):
        self.readings.append(reading)
        if self._action:
            self._action(run, reading)

    def on_alert(self, run, reading):
        self.alerts.append(reading)

    def on_message(self, run, message):
        self.messages.append(message)


def use(*parts, day=1, action=None, **settings):
    blocks = Blocks(*parts, action=action)
    settings = RunSettings(**({"start": FIRST + timedelta(day), "learn": True} | settings))
    Run(blocks, MODEL, settings, profile=Profile(), listeners=[blocks]).run()
    return blocks


def baseline(day, microphone=None):
    return adapt(MODEL, Profile(), microphone, (FIRST + timedelta(day)).timestamp()).baseline


def test_a_day_of_use_refines_later_days_but_not_itself():
    calibrate(piece(26, 36))
    before = baseline(1).value
    assert use(piece(36, 47)).readings[0].clock.startswith("2026-03-0")
    (day,) = Profile().days()
    assert baseline(1.1).value == before and baseline(2).value.day_variance < before.day_variance
    assert baseline(2).value.mean - before.mean == pytest.approx((day.summaries[0].value - before.mean) / 2, abs=0.5)
    use(piece(36, 47), day=2)
    assert Profile().days() == [day]  # the same recording teaches nothing twice


@pytest.mark.parametrize("speech", ["drowsy", "a stranger's", "not to be learnt"])
def test_what_is_not_ones_usual_is_not_learnt(speech):
    calibrate(piece(0, 11))
    before = baseline(1).value
    heard = use(
        {"drowsy": drowsy(30), "a stranger's": stranger(30), "not to be learnt": lively(30)}[speech],
        learn=speech != "not to be learnt",
        any_voice=True,
    )
    assert heard.readings[-1].state == "ok" and baseline(2).value == before


def test_nothing_is_learnt_or_stored_without_a_calibration(home):
    use(lively(12))
    assert not home.exists()


def test_a_profile_keeps_a_bounded_number_of_days(monkeypatch):
    monkeypatch.setattr(stored_days, "MAX_DAYS", 3)
    calibrate(piece(0, 6))
    for start in (1, 2, 3, 3, 4):
        Profile().keep_day(Day(start, start, "desk", "", ""))
    assert [day.start for day in Profile().days()] == [2, 3, 4]


def test_replay_stores_nothing_unless_it_is_kept_and_forget_erases_it(wav, home):
    run("calibrate", "--file", wav(piece(26, 36)), "--at", "2026-03-01T09:00")
    replay = "replay", wav(piece(36, 47)), "--speed", "max", "--json", "--profile", "default"
    run(*replay)
    assert not Profile().days() and not (home / "history.db").exists()
    done = run(*replay, "--keep", "--at", "2026-03-02T09:00")
    assert "keeps a summary" in done.stderr and json_lines(done.stdout)[0]["clock"].startswith("2026-03-02T09:00:00.5")
    assert len(Profile().days()) == 1 and "2026-03-02T09:00:1" in run("report", "--csv", "-").stdout
    run("forget", "--history", "--yes")
    assert not Profile().days() and len(Profile().entries()) == 1


def test_a_baseline_from_a_recording_starts_wider_on_a_microphone():
    calibrate(piece(0, 11))
    on_recordings, on_a_microphone = (
        listen(piece(11, 20), model=adapt(MODEL, Profile(), m))[-1] for m in (None, "desk")
    )
    assert on_a_microphone.value == on_recordings.value
    assert on_a_microphone.high > on_recordings.high + 1
    assert baseline(1, "desk").alert_threshold > baseline(1).alert_threshold + 1


@pytest.mark.parametrize(
    ("samples", "kss", "cause"),
    [
        (lambda: stranger(10), None, "someone other"),
        (lambda: stranger(10), 5, "someone other"),
        (lambda: piece(11, 26), None, "drowsier than the baseline"),
    ],
)
def test_speech_that_does_not_belong_is_stored_only_by_force(samples, kss, cause):
    calibrate(piece(0, 11))
    with pytest.raises(SleepgaugeError, match=cause):
        calibrate(samples(), kss=kss)
    assert len(Profile().entries()) == 1 and calibrate(samples(), kss=kss, force=True) == 2


def test_the_same_audio_counts_once_even_when_quieter_and_from_an_old_profile():
    calibrate(piece(0, 11), kss=2)
    with pytest.raises(SleepgaugeError, match="check-in 1 already"):
        calibrate(np.concatenate([hiss(0.333), piece(0, 11) / 3]), kss=3, force=True)
    for day in range(8):
        samples, rating = (piece(0, 11), 2) if day % 2 else (piece(30, 40), 8)
        Profile().add(frames_of(samples).values, RECORDING, FIRST + timedelta(day), kss=rating)
    assert "you have 2 over" in adapt(MODEL, Profile()).note


def test_a_running_gauge_picks_up_a_calibration_and_keeps_its_window():
    def calibrate_meanwhile(run, reading):
        if reading.time == 6:
            calibrate(piece(26, 36))

    heard = use(piece(36, 47), hiss(1), action=calibrate_meanwhile)
    assert (heard.readings[10].calibrated, heard.readings[-1].calibrated) == (False, True)
    assert heard.readings[-1].speech > 8 and heard.readings[-1].verdict == "usual" and "Calibrated" in heard.messages[0]


def test_the_demo_is_one_voice_from_lively_to_drowsy_and_alerts_once():
    calibrate(lively(22))
    heard = use(piece(11, 47), drowsy(10), hiss(20), stranger(10), hiss(4), drowsy(10))
    assert not any(reading.state == "other_voice" for reading in heard.readings[:72])
    assert len(heard.alerts) == 1 and heard.readings[-1].alert


def test_another_voice_is_turned_away_until_its_owner_speaks_up():
    def confirm(run, reading):
        if run.mutes_everyone:
            run.confirm_speaker()

    calibrate(piece(0, 6))
    heard = use(piece(6, 20), stranger(75), action=confirm, learn=False)
    states = [reading.state for reading in heard.readings]
    assert states[26] == states[-1] == "ok" and set(states[36:130]) == {"other_voice"}
    assert "If it is you" in heard.messages[0] and len(heard.messages) == 2


def test_markers_become_words_only_beyond_the_usual(wav):
    run("calibrate", "--file", wav(piece(0, 11)))
    lines = run("replay", wav(demo()), "--speed", "max", "--profile", "default").stdout.splitlines()
    assert all(word in lines[-1] for word in ("flatter", "lower (-", "than usual"))
    run("calibrate", "--file", wav(piece(26, 36)), "--replace")
    assert "than usual" not in run("replay", wav(piece(36, 47)), "--speed", "max", "--profile", "default").stdout


def test_what_is_kept_to_start_quickly_changes_nothing_and_goes_with_its_entry():
    for start in (0, 12, 26):
        calibrate(piece(start, start + 9), force=True)
    quick, path = baseline(1).value, Profile().path
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("PRAGMA secure_delete = ON")  # or these very changes would leave copies
        (secret,) = database.execute("SELECT numbers FROM hearings WHERE id = 3").fetchone()
        database.execute("UPDATE hearings SET numbers = zeroblob(length(numbers)) WHERE id = 1")
        database.execute("DELETE FROM hearings WHERE id = 2")
    assert baseline(1).value == quick
    Profile().remove(3)
    assert secret[8:72] not in path.read_bytes()
