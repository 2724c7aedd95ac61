import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from monitor import SleepgaugeError, load_model
from monitor.frontend.chain import describe_clip
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.personal.adapt import adapt
from monitor.personal.profile import Profile
from tests.support import RATE, demo, drowsy, listen, lively, posix_only, run
from training.features import rooms

NOW = datetime(2026, 3, 1, 9, tzinfo=UTC)


def frames(samples):
    return describe_clip(samples, SPEECH_FRONT_END).values


def calibrated(samples, microphone="desk"):
    Profile().add(frames(samples), microphone, NOW)
    return adapt(load_model(), Profile(), "desk")


def test_a_baseline_reads_50_in_a_band_that_narrows_as_calibrations_pool():
    first = listen(drowsy(10), model=calibrated(drowsy(10)))[-1]
    second = listen(drowsy(10), model=calibrated(drowsy(10)))[-1]
    plain = listen(drowsy(10))[-1]
    assert first.value == pytest.approx(50, abs=1)
    assert second.high - second.low < first.high - first.low < plain.high - plain.low


def test_another_microphones_baseline_is_not_applied():
    view = calibrated(lively(10), "headset")
    assert not view.calibrated and "only on headset" in view.note


def test_another_voice_is_turned_away():
    readings = listen(drowsy(10), rooms.retime(lively(18), 1.25), model=calibrated(drowsy(20)))
    assert readings[18].state == "ok" and readings[-1].state == "other_voice"
    assert readings[-1].speech < 11


def test_stored_frames_have_no_order():
    original = frames(lively(10))
    Profile().add(original, "desk", NOW)
    stored = Profile().frames(Profile().entries()[0])
    assert np.array_equal(np.sort(stored, axis=0), np.sort(original, axis=0))
    assert (np.diff(stored[:, 64]) >= 0).all() and (np.diff(stored[:, 129]) >= 0).all()


def test_too_little_speech_saves_nothing(home):
    with pytest.raises(SleepgaugeError, match="4 s are needed"):
        Profile().add(frames(lively(3)), "desk", NOW)
    assert not home.exists()


@pytest.mark.parametrize("name", ["../x", "a/b", "", ".hidden"])
def test_a_name_cannot_leave_the_folder(name):
    with pytest.raises(SleepgaugeError, match="cannot name a profile"):
        Profile(name)


@posix_only
def test_a_profile_is_private_and_a_newer_one_is_left_alone():
    calibrated(lively(6))
    assert Profile().path.stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(Profile().path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(SleepgaugeError, match="newer"):
        Profile().entries()


def test_checkins_earn_kss_export_it_and_lose_it_again(tmp_path, wav):
    rng, profile = np.random.default_rng(0), Profile()

    def check_in(day, honest):
        start = rng.uniform(0, 38)
        rating = int(np.clip(round(start / 4.5 + 0.5), 1, 9))
        speech = frames(demo()[int(start * RATE) :][: 7 * RATE])
        profile.add(
            speech, "desk", NOW + timedelta(day, hours=rng.uniform(0, 10)), kss=rating if honest else 10 - rating
        )

    for day in range(16):
        check_in(day, honest=True)
    view = adapt(load_model(), profile, "desk")
    reading = listen(drowsy(10), model=view)[-1]
    assert reading.scale == "kss" and reading.value > 6 and "held-out error" in view.note
    assert adapt(load_model(), profile, "headset").model.card.scale == "voice"
    run("checkin", "--export", tmp_path / "mine")
    assert listen(drowsy(10), model=tmp_path / "mine")[-1].value == reading.value
    for day in range(16, 32):
        check_in(day, honest=False)
    assert adapt(load_model(), profile, "desk").model.card.scale == "voice"
