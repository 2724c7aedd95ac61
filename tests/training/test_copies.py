from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from training.features import copies
from training.features.block import Block, Values
from training.fitting.experiment import Experiment
from training.fitting.normalisation import normalised, version_means
from training.recipe import load_recipe
from training.train import corpus_for, train
from training.work.cache import Cache, Entry

SMALL = ["codebook.size=24", "codebook.seeds=2"]


@given(st.integers(0, 99), st.integers(1, 3000), st.integers(1, 300), st.sampled_from([1, 600, 2700, 1e9]))
def test_the_sample_is_of_wanted_clips_and_fills_its_limit(seed, count, group_count, limit):
    rng = np.random.default_rng(seed)
    wanted, seconds = rng.random(count) < 0.7, rng.uniform(1, 8, count)
    chosen = copies.choose_clips(wanted, rng.integers(group_count, size=count), seconds, limit)
    assert not (chosen & ~wanted).any() and chosen.sum() >= min(100, wanted.sum())
    assert seconds[chosen].sum() <= limit or chosen.sum() <= 100
    assert seconds[chosen].sum() > limit - 8 or np.array_equal(chosen, wanted)


def test_it_has_many_groups_and_several_clips_of_each():
    for size in (20, 400):
        groups = np.arange(12_000) // size
        counts = np.bincount(groups[copies.choose_clips(groups >= 0, groups, np.full(12_000, 4.0), 2700)])
        assert (counts >= 10).sum() >= 30 and counts.max() <= 26


def test_a_block_gives_each_clip_its_own_copies_in_any_order(tmp_path):
    block, values = Block((Entry(tmp_path / "a"), Entry(tmp_path / "b")), 1), np.arange(11.0)[:, None]
    block.pieces[0].write({"values": values[:5], "versions": np.array([1, 3, 1])})
    block.pieces[1].write({"values": values[5:], "versions": np.array([3, 3])})
    rows = np.array([4, 0, 1, 2])
    for found in (block.load(rows), block.load(np.arange(5))[rows]):
        assert found.own.ravel().tolist() == [8, 0, 1, 4] and found.means().ravel().tolist() == [9, 0, 2, 4]
        assert found.versions[..., 0].tolist() == [[8, 9, 10], [1, 2, 3]]


def test_normalisation_takes_a_room_off_the_copies_of_a_sample():
    own, speakers = np.array([[1.0], [3.0], [10.0], [20.0]]), np.array([0, 0, 1, 1])
    values = Values(own, np.array([True, False, False, False]), np.array([[[1.0], [6.0]]]))
    found = normalised(values, version_means(values, speakers, 2), speakers)
    assert found.own.ravel().tolist() == [-1, 1, -5, 5] and found.versions.ravel().tolist() == [-1, -1]


def test_a_model_is_trained_with_copies_of_a_few_clips_and_none_of_test(speech_table, workers, monkeypatch):
    monkeypatch.setattr(copies, "_LEAST_COPIED_CLIPS", 5)
    recipe = load_recipe("live", [*SMALL, "augment.copies=2", "augment.copied_minutes=0.01"])
    corpus = corpus_for(recipe, speech_table, workers)
    corpus = replace(corpus, partitions=np.resize(["train", "devel", "test"], len(corpus.clips)))
    frames = Experiment(recipe, corpus, workers).frames
    has_copies = frames.totals > frames.lengths
    assert has_copies.sum() == 5 and "test" not in corpus.partitions[has_copies]
    assert train(recipe, corpus, workers).model.card.metrics["test"]["spearman"] > 0.8


def test_inferring_speakers_for_a_gated_recipe_keeps_no_second_set_of_frames(table, workers, tmp_path):
    recipe = load_recipe("live", [*SMALL, "augment.copies=0"])
    corpus = corpus_for(recipe, table, workers)
    fresh = replace(workers, cache=Cache(tmp_path))
    Experiment(recipe, replace(corpus, speakers=np.full(len(corpus.clips), "")), fresh)
    assert [folder.name for folder in tmp_path.iterdir()] == ["voices"]
