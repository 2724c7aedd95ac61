"""What release 0.1.0 stored opens whole, with the values that it read. See tools/make_released_files.py."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from monitor import Profile, load_model, score_file
from monitor.model.file import save_model
from monitor.personal.adapt import adapt
from monitor.storage.history import History
from monitor.storage.history_rows import QUARTER_SECONDS
from monitor.storage.history_version1 import summed
from tests.support import RATE, demo, history_rows, json_lines, moment, run

FOLDER = Path(__file__).parent / "version1"
VALUES = json.loads((FOLDER / "values.json").read_text())


@pytest.fixture
def stored(home):
    shutil.copytree(FOLDER / "home", home, copy_function=shutil.copy)


def mean_replayed(wav, *options):
    lines = json_lines(run("replay", wav(demo()[11 * RATE : 31 * RATE]), "--json", "--speed", "max", *options).stdout)
    return np.mean([line["value"] for line in lines if line["value"] is not None])


@pytest.mark.parametrize("name", ["live", "compare19"])
def test_a_model_scores_as_it_did_and_so_does_its_new_copy(wav, tmp_path, name):
    save_model(load_model(FOLDER / f"{name}.model"), tmp_path / "copy")
    for model in (load_model(FOLDER / f"{name}.model"), load_model(tmp_path / "copy")):
        scores = [score_file(wav(demo()[at * RATE :][: 3 * RATE]), model).prediction for at in (4, 14, 22)]
        assert scores == pytest.approx(VALUES["scores"][name], abs=0.02)


def test_a_model_drives_the_gauge_as_it_did(wav):
    assert mean_replayed(wav, "--model", FOLDER / "live.model") == pytest.approx(
        VALUES["replay with the model"], abs=0.02
    )


def test_the_history_is_whole(stored):
    assert run("report", "--days", 2, "--csv", "-", env={"TZ": "UTC"}).stdout.split() == VALUES["history"].split()


@pytest.mark.parametrize("used_since", [False, True])
def test_the_history_appears_as_a_shift(stored, used_since):
    if used_since:
        History("default").save(history_rows([moment(1_793_660_000 + 86_400, 40)]))
    for _ in range(2):
        shift, *later = json.loads(run("report", "--days", 2, "--json", env={"TZ": "UTC"}).stdout)["shifts"]
        assert [shift[name] for name in ("mean", "peak", "alerts", "alert_seconds")] == [64.5, 79, 1, 300]
        assert len(later) == used_since and shift["speech_seconds"] > 0


def test_speech_that_left_an_old_window_is_not_counted_again():
    windows = {3: 3.0, 4: 4.0, 5: 5.0, 6: 6.0, 9: 4.0, 10: 5.0, 100: 3.0}
    readings = [(time, "voice", 1, 50.0 + time, 40.0, 60.0, window, 0) for time, window in windows.items()]
    (rows,) = summed("default", readings)
    assert sum(row[6] for table, row in rows if table == "spans" and row[1] == QUARTER_SECONDS) == 6 + 1 + 3


def test_a_profile_is_whole_before_and_after_it_is_migrated(stored, wav):
    profile = Profile()
    entries = profile.entries()
    frames = [profile.frames(entry) for entry in entries]
    assert run("checkin", "--list").stdout.split() == VALUES["list"].split()
    calibrated_on = wav(demo()[11 * RATE : 17 * RATE], "rested.wav")
    assert score_file(calibrated_on, adapt(load_model(), profile)).prediction == pytest.approx(50, abs=2)
    assert mean_replayed(wav, "--profile", "default") > 55 < VALUES["replay with the profile"]
    profile.remove(profile.add(frames[0], "desk", entries[0].time))
    assert profile.entries() == entries and profile.damage is None
    assert all(np.array_equal(profile.frames(entry), own) for entry, own in zip(entries, frames, strict=True))
