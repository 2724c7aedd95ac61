import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from monitor import SleepgaugeError
from training.fitting.experiment import Experiment
from training.recipe import load_recipe
from training.train import corpus_for, train
from training.work.cache import Cache
from training.work.workers import Workers, open_workers


def test_pruning_takes_the_least_lately_used_and_spares_what_is_in_use_or_not_ours(tmp_path):
    entries, theirs = [Cache(tmp_path).entry("bags", at) for at in range(5)], tmp_path / "bags" / "mine.npz"
    for at, entry in enumerate(entries):
        entry.write({"values": np.zeros(125_000)})
        os.utime(entry.path, (1e9 + at, 1e9 + at))
    theirs.write_text("kept")
    os.utime(theirs, (0, 0))
    assert entries[0].find()
    for gigabytes, left in ((0.0035, [0, 3, 4]), (0, [0])):
        with open_workers(cache=tmp_path, cache_gigabytes=gigabytes):
            pass
        assert [at for at, entry in enumerate(entries) if entry.path.exists()] == left and theirs.exists()


def test_a_run_that_cannot_fit_the_disk_says_so_before_its_work(table, tmp_path, monkeypatch):
    usage, recipe = shutil.disk_usage(tmp_path), load_recipe("live")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=20_000_000))
    with open_workers(cache=tmp_path) as workers, pytest.raises(SleepgaugeError, match="GB are free"):
        train(recipe, corpus_for(recipe, table, workers), workers)
    assert not (tmp_path / "frames").exists()


def room_asked_for(recipe, corpus, folder, monkeypatch):
    def refuse(_, needed_bytes):
        raise MemoryError(needed_bytes)

    monkeypatch.setattr(Cache, "require_room", refuse)
    with pytest.raises(MemoryError) as refusal:
        train(recipe, corpus, Workers(Cache(folder)))
    assert not list(folder.rglob("*.npz"))  # no work came first
    return refusal.value.args[0]


def test_the_disk_is_checked_before_speakers_are_inferred(table, workers, tmp_path, monkeypatch):
    recipe = load_recipe("live")
    corpus = corpus_for(recipe, table, workers)
    named = room_asked_for(recipe, corpus, tmp_path, monkeypatch)
    unnamed = room_asked_for(recipe, replace(corpus, speakers=np.full(len(corpus.clips), "")), tmp_path, monkeypatch)
    assert named <= unnamed < 1.3 * named


@pytest.mark.parametrize("named", [True, False])
def test_a_rerun_needs_no_room_for_what_is_cached(table, tmp_path, monkeypatch, named):
    recipe = load_recipe("live", ["codebook.size=8", "codebook.seeds=1", "augment.copies=1"])
    workers = Workers(Cache(tmp_path))
    corpus = corpus_for(recipe, table, workers)
    corpus = corpus if named else replace(corpus, speakers=np.full(len(corpus.clips), ""))
    first, usage = Experiment(recipe, corpus, workers).frames, shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=0))
    assert Experiment(recipe, corpus, workers).frames.entries == first.entries


def test_new_bags_of_cached_frames_need_room_and_cached_bags_do_not(table, tmp_path, monkeypatch):
    old, new = (load_recipe("vetrab", [f"codebook.size={size}", "codebook.seeds=1"]) for size in (8, 9))
    workers, usage = Workers(Cache(tmp_path)), shutil.disk_usage(tmp_path)
    corpus = corpus_for(old, table, workers)
    first, bags = train(old, corpus, workers), set((tmp_path / "bags").iterdir())
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=100))
    assert train(old, corpus, workers).model.digest == first.model.digest
    with pytest.raises(SleepgaugeError, match="GB are free"):
        train(new, corpus, workers)
    assert set((tmp_path / "bags").iterdir()) == bags


def test_the_disk_is_checked_before_the_functionals(table, workers, tmp_path, monkeypatch):
    recipe = load_recipe("compare19", ["systems=functionals,boaw"])
    assert room_asked_for(recipe, corpus_for(recipe, table, workers), tmp_path, monkeypatch) > 0


def test_the_check_counts_the_bags_of_every_fold(table, workers, tmp_path, monkeypatch):
    recipes = [load_recipe("vetrab", [f"split.by={way}"]) for way in ("partitions", "speakers")]
    corpus = corpus_for(recipes[0], table, workers)
    once, with_folds = (room_asked_for(recipe, corpus, tmp_path, monkeypatch) for recipe in recipes)
    assert with_folds - once == pytest.approx(6 * len(corpus.clips) * 2 * 81_920)
