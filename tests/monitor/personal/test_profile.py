import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from monitor import SleepgaugeError, load_model
from monitor.frontend.chain import describe_clip
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.personal.adapt import adapt
from monitor.personal.baseline import VARIATION
from monitor.personal.profile import Profile
from tests.support import demo, drowsy, listen, lively, piece, posix_only, run
from training.features import rooms

NOW = datetime(2026, 3, 1, 9, tzinfo=UTC)


def frames(samples):
    return describe_clip(samples, SPEECH_FRONT_END).values


def calibrated(samples, microphone="desk"):
    Profile().add(frames(samples), microphone, NOW)
    return adapt(load_model(), Profile(), "desk")


def test_a_baseline_reads_other_speech_as_50_in_a_band_that_narrows_as_calibrations_pool():
    first = listen(piece(38, 47), model=calibrated(piece(24, 31)))[-1]
    second = listen(piece(38, 47), model=calibrated(piece(31, 38)))[-1]
    plain = listen(piece(38, 47))[-1]
    assert first.low < 50 < first.high and second.low < 50 < second.high and plain.value > second.value
    assert second.high - second.low < first.high - first.low


def test_the_band_keeps_the_spread_of_days_however_much_speech_there_is():
    band = calibrated(demo()).model.card.band
    assert band.half_width(1e9) > 1.645 * (2 * VARIATION.between_days) ** 0.5 > 4


def test_another_microphones_baseline_is_not_applied():
    adapted = calibrated(lively(10), "headset")
    assert not adapted.calibrated and "only on headset" in adapted.note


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
    starts = iter(rng.permutation(np.linspace(0, 38, 32)))

    def check_in(day, honest):
        start = next(starts)
        rating = int(np.clip(round(start / 4.5 + 0.5), 1, 9))
        speech = frames(rooms.colour(piece(start, start + 7), rng))  # or pieces that overlap would count once
        profile.add(
            speech, "desk", NOW + timedelta(day, hours=rng.uniform(0, 10)), kss=rating if honest else 10 - rating
        )

    for day in range(16):
        check_in(day, honest=True)
    adapted = adapt(load_model(), profile, "desk")
    reading = listen(drowsy(10), model=adapted)[-1]
    assert reading.scale == "kss" and "held-out error" in adapted.note
    assert reading.value > listen(lively(10), model=adapted)[-1].value + 3
    assert adapt(load_model(), profile, "headset").model.card.scale == "voice"
    profile.add(frames(rooms.high_pass(lively(9), 400)), "headset", NOW + timedelta(15, hours=11), kss=2)
    for name in ("desk", "headset"):
        assert "KSS from your 17 check-ins" in adapt(load_model(), profile, name).note
    profile.remove(17)
    run("checkin", "--export", tmp_path / "mine")
    assert listen(drowsy(10), model=tmp_path / "mine")[-1].value == reading.value
    for day in range(16, 32):
        check_in(day, honest=False)
    assert adapt(load_model(), profile, "desk").model.card.scale == "voice"


def test_each_checkin_counts_against_its_own_microphones_baseline():
    def speech(start, microphone):
        samples = piece(start, start + 7)
        return frames(rooms.retime(samples, 1.12) if microphone == "headset" else samples)

    rng, profile, names = np.random.default_rng(0), Profile(), ("desk", "headset")
    for name in names:
        profile.add(speech(12, name), name, NOW)
    for day, start in enumerate(rng.permutation(np.linspace(0, 24, 16))):
        when, name = NOW + timedelta(day, hours=rng.uniform(0, 10)), names[day % 2]
        profile.add(speech(start, name), name, when, kss=round(1 + start / 3))
    models = {name: adapt(load_model(), profile, name).model for name in names}
    values = [
        model.unclipped_value([model.running[0].describe_unordered(speech(12, n))]) for n, model in models.items()
    ]
    assert [model.card.scale for model in models.values()] == ["kss"] * 2
    assert values[0] == pytest.approx(values[1], abs=1e-3)
