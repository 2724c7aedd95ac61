"""What is stored is not lost in silence, and what is erased leaves no copy."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from functools import cache

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from monitor import Markers, Profile, SleepgaugeError
from monitor.frontend.chain import describe_clip
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.personal.days import Day
from monitor.storage import database
from monitor.storage.files import check_outputs, erase, replacing
from monitor.storage.history import History
from tests.support import RATE, ROOT, demo, history_rows, lively, moment, posix_only, run

NOW = datetime(2026, 3, 1, 9, tzinfo=UTC)


@cache
def speech(number):
    return describe_clip(demo()[8 * number * RATE :][: 7 * RATE], SPEECH_FRONT_END).values


def filled(name="default"):
    profile = Profile(name)
    for number in range(3):
        profile.add(speech(number), "desk", NOW, kss=number or None)
    return profile


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_forget_all_erases_every_profile_whatever_its_name(home):
    shutil.copy(filled().path, home / "profiles" / "default (copy).db")
    filled("İlker")
    History("default").save(history_rows([moment(1e9, 50)]))
    (home / "training-cache").mkdir()
    (home / "training-cache" / "entry.npz").touch()
    assert len(files_in(home)) == 5
    run("forget", "--all", "--yes")
    assert not files_in(home)


@posix_only
def test_erasing_overwrites_and_goes_on_past_what_is_missing(tmp_path):
    (tmp_path / "a").write_bytes(b"secret" * 400_000)
    os.link(tmp_path / "a", tmp_path / "witness")
    erase([tmp_path / "gone", tmp_path / "a"])
    assert not (tmp_path / "a").exists() and (tmp_path / "witness").read_bytes() == bytes(2_400_000)


@posix_only
@pytest.mark.parametrize("how", ["remove", "replace"])
def test_what_is_deleted_stays_neither_in_the_file_nor_in_its_journal(tmp_path, monkeypatch, how):
    profile, overwrite = filled(), database.overwrite
    secret = profile.frames(profile.entries()[0])[200].tobytes()[:40]

    def with_a_witness(journal):  # a second name shows what the disk keeps after the first is unlinked
        assert secret in journal.read_bytes()
        os.link(journal, tmp_path / "witness")
        overwrite(journal)

    monkeypatch.setattr(database, "overwrite", with_a_witness)
    profile.remove(1) if how == "remove" else profile.add(speech(4), "desk", NOW, replace=True)
    assert not any((tmp_path / "witness").read_bytes())
    assert all(secret not in path.read_bytes() for path in files_in(tmp_path))
    assert [entry.id for entry in profile.entries()] == ([2, 3] if how == "remove" else [2, 3, 4])


def test_no_output_replaces_a_store_an_input_or_another_output(home, wav, tmp_path):
    profile, recording = filled(), wav(lively(1))
    before = profile.path.read_bytes()
    for command in (("replay", recording, "--report"), ("report", "--html"), ("checkin", "--export")):
        assert "would be lost" in run(*command, profile.path, status=1).stderr
    assert profile.path.read_bytes() == before
    for outputs in ([home / "history.db"], [home / "profiles" / "new.db"], [recording], [tmp_path / "a"] * 2):
        with pytest.raises(SleepgaugeError, match="would be lost"):
            check_outputs(outputs, [recording])
    check_outputs([home / "week.html", tmp_path / "new" / "a.csv"], [recording])


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(tmp_path / "a") as scratch:
        scratch.write_text("new")
        raise ZeroDivisionError
    assert [path.read_text() for path in files_in(tmp_path)] == ["old"]


def test_readings_wait_while_another_program_reads_the_history(home):
    history, moments = History("default"), [moment(1e9 + at, 50, seconds=1) for at in (1, 2, 3)]
    history.save(history_rows(moments[:1]))
    with closing(sqlite3.connect(history.path)) as other:
        other.execute("BEGIN")
        other.execute("SELECT * FROM readings").fetchall()
        assert "Another program" in history.save(history_rows(moments[:2]))
    assert history.save(history_rows(moments)) is None  # what waited is older, and must not replace this
    assert [row[0] for row in history.readings(0, 2e9)] == [1e9 + 1, 1e9 + 2, 1e9 + 3]
    assert history.latest_shift().speech_seconds == 3 and files_in(home) == [history.path]


def test_zeroed_pages_cost_only_their_entry():
    profile = filled()
    data = bytearray(profile.path.read_bytes())
    at = data.index(profile.frames(profile.entries()[1])[300].tobytes()[:40]) // 4096 * 4096
    data[at : at + 4096] = bytes(4096)
    profile.path.write_bytes(data)
    assert [entry.id for entry in profile.entries()] == [1, 3] and "without entry 2" in profile.damage
    assert "is damaged" in run("demo", "--speed", "max", "--profile", "default").stderr
    profile.remove(2)
    assert [entry.id for entry in profile.entries()] == [1, 3] and profile.damage is None


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.integers(0, 20_000) | st.integers(0, 900_000), st.integers(1, 255))
def test_a_changed_byte_is_named_or_harmless(place, change):
    sound = Profile() if Profile().path.exists() else filled()
    data, hurt = bytearray(sound.path.read_bytes()), Profile("hurt")
    data[place % len(data)] ^= change
    hurt.path.write_bytes(data)
    try:
        entries = hurt.entries()
    except SleepgaugeError as error:
        assert "hurt.db" in str(error)
    else:
        assert len(entries) == 3 or hurt.damage
        for entry in entries:
            assert entry in sound.entries() and np.array_equal(hurt.frames(entry), sound.frames(entry))


@posix_only
def test_work_after_ctrl_c_is_not_cut_off():
    code = """
import contextlib, signal, time
from monitor.cli import process
process._GRACE_SECONDS = 0.2
with contextlib.suppress(KeyboardInterrupt), process.stoppable():
    signal.raise_signal(signal.SIGINT)
time.sleep(1)
print("written")
"""
    assert subprocess.check_output([sys.executable, "-c", code]) == b"written\n"


def test_an_entry_comes_back_as_it_was_given():
    when, markers = datetime.fromisoformat("2026-03-01T23:30+05:45"), Markers(120.5, 2.5, 4.1, 0.2)
    Profile().add(speech(0), "desk", when, kss=7, markers=markers)
    (entry,) = Profile().entries()
    assert (entry.time.isoformat(), entry.kss, entry.markers) == (when.isoformat(), 7, markers)
    assert entry.seconds == len(speech(0)) / 100


@pytest.mark.parametrize("change", ["kss = 9", "frames = substr(frames, 521)", "microphone = 'desc'"])
def test_a_changed_entry_is_named(change):
    with closing(sqlite3.connect(filled().path)) as other, other:
        other.execute(f"UPDATE samples SET {change} WHERE id = 2")
    profile = Profile()
    assert [entry.id for entry in profile.entries()] == [1, 3] and "entry 2" in profile.damage


def test_zeroed_pages_are_noticed_in_a_profile_without_checksums(home):
    shutil.copytree(ROOT / "tests" / "released" / "version1" / "home", home, copy_function=shutil.copy)
    profile = Profile()
    data = bytearray(profile.path.read_bytes())
    at = data.index(profile.frames(profile.entries()[0])[200].tobytes()[:40]) // 4096 * 4096
    data[at + 4 : at + 4096] = bytes(4092)  # the first four link its pages
    profile.path.write_bytes(data)
    assert len(profile.entries()) == 1 and "without entry 2" in profile.damage


def test_a_damaged_day_is_named_and_a_fresh_start_drops_its_microphones_days():
    profile = filled()
    for start, microphone in ((3, "desk"), (1, "headset"), (2, "desk")):
        profile.keep_day(Day(start, start, microphone, "", ""))
    assert [day.start for day in profile.days()] == [1, 2, 3] and profile.damage is None
    with closing(sqlite3.connect(profile.path)) as other, other:
        other.execute("UPDATE days SET checksum = checksum + 1 WHERE id = 1")
    assert [day.start for day in profile.days()] == [1, 2] and "damaged" in profile.damage
    profile.add(speech(4), "desk", NOW, replace=True)
    assert [day.microphone for day in profile.days()] == ["headset"]


def test_a_file_that_cannot_be_erased_is_named_and_spares_no_other(tmp_path, monkeypatch):
    def refuse_the_first(path):
        if path.name == "a":
            raise PermissionError(13, "In use")

    monkeypatch.setattr("monitor.storage.files.overwrite", refuse_the_first)
    for name in "ab":
        (tmp_path / name).touch()
    with pytest.raises(SleepgaugeError, match=r"a \(In use\)"):
        erase([tmp_path / "a", tmp_path / "b"])
    assert files_in(tmp_path) == [tmp_path / "a"]


def test_an_export_in_pages_gives_every_reading_once(monkeypatch):
    monkeypatch.setattr("monitor.storage.history._PAGE_ROWS", 3)
    history, times = History("default"), [round(1e9 + at / 1000, 3) for at in range(10)]
    history.save(history_rows(moment(time, 50) for time in times))
    assert [row[0] for row in history.readings(0, 2e9)] == times
