"""What earns a gauge, and what a model says of its errors."""

from dataclasses import replace

import numpy as np
import pytest

from monitor import Monitor, SleepgaugeError
from monitor.model.band import Band
from monitor.model.model import Card, HeldOut
from monitor.model.scales import Scale
from tests.support import shared
from training.corpus.corpus import Voices
from training.features.voices import describe_voices, group, maleness
from training.fitting import calibration, metrics
from training.fitting.evidence import HeldOutClips, doubt
from training.fitting.experiment import Experiment
from training.recipe import load_recipe
from training.reports.summary import outlook
from training.train import corpus_for, train

SMALL = ["codebook.size=24", "codebook.seeds=1", "study.resamples=20"]


def clips(seed, signal, count=300, speakers=30, between=1.0):
    rng = np.random.default_rng(seed)
    targets, speaker, seconds = rng.integers(1, 10, count) * 1.0, np.arange(count) % speakers, rng.uniform(2, 20, count)
    raw = (
        signal * targets + between * rng.normal(size=speakers)[speaker] + rng.normal(size=count) * 3 / np.sqrt(seconds)
    )
    return HeldOutClips(raw, targets, speaker.astype(str), seconds, speaker % 3)


def earns(held_out):
    return calibration.held_out_error(held_out, held_out.raw).earned


def test_chance_earns_no_gauge_and_a_signal_does():
    assert sum(earns(clips(seed, 0)) for seed in range(100)) <= 3
    assert earns(clips(0, 0.3))


def test_ratings_of_sex_and_noise_earn_no_gauge():
    def by_sex(seed):
        one = clips(seed, 0)
        sex = one.speaker_numbers % 2
        return replace(one, targets=one.targets + 3 * sex, raw=one.raw + 4 * sex)

    assert metrics.pearson(by_sex(0).targets, by_sex(0).raw) > 0.35
    assert sum(earns(by_sex(seed)) for seed in range(100)) <= 3 and "within a speaker" in doubt(by_sex(0))


def test_with_one_rating_for_each_speaker_the_speakers_are_the_evidence():
    def rated_once(speakers):
        one = clips(0, 0, 1200, speakers)
        level = np.random.default_rng(1).normal(size=speakers)[one.speaker_numbers]
        return replace(one, targets=level, raw=one.raw + 0.7 * level)

    assert "so few speakers" in doubt(rated_once(8)) and doubt(rated_once(200)) is None


def test_a_visit_is_one_rating_however_many_clips_it_has():
    def two_visits(seed):
        one, rng = clips(seed, 0, 1200, 12), np.random.default_rng(seed)
        visit = np.arange(1200) % 24
        targets = (rng.normal(size=24)[visit] * 2 + rng.normal(size=1200)).round()
        return replace(one, targets=targets, raw=one.raw + 3 * rng.normal(size=24)[visit], visits=visit.astype(str))

    assert sum(doubt(two_visits(seed)) is None for seed in range(100)) <= 3


def test_without_ids_a_level_for_each_speaker_earns_no_gauge_and_a_signal_within_speakers_does():
    rng, speaker = np.random.default_rng(0), np.arange(720) % 24
    voices = rng.normal(size=(24, 40))[speaker] + 2 * rng.normal(size=(720, 40))
    voices /= np.linalg.norm(voices, axis=1, keepdims=True)
    folds, groups, heard = speaker % 2, np.zeros(720, int), Voices(voices, voices[:, 0])
    for fold in (0, 1):
        groups[folds == fold] = 100 * fold + group(voices[folds == fold])

    def passes(seed, signal):
        one = clips(seed, signal, 720, 24)
        targets = one.targets if signal else np.random.default_rng(seed + 999).integers(1, 10, 24)[speaker] * 1.0
        return doubt(replace(one, targets=targets, speakers=groups.astype(str), folds=folds, voices=heard)) is None

    assert sum(passes(seed, 0) for seed in range(100)) <= 3 and all(passes(seed, 0.2) for seed in range(10))


def test_without_ids_ratings_of_sex_earn_no_gauge_though_groups_hold_both_sexes():
    def passes(seed, signal=0.0, sex_is_heard=True):
        one, rng = clips(seed, signal, 720, 12, between=0), np.random.default_rng(seed + 999)
        sex, points = rng.integers(0, 2, 720), rng.normal(size=(720, 40)) / 40**0.5
        voices = Voices(points, sex * sex_is_heard + 0.25 * rng.normal(size=720))
        return doubt(replace(one, targets=one.targets + 2 * sex, raw=one.raw + sex, voices=voices)) is None

    assert sum(passes(seed) for seed in range(50)) <= 2
    assert sum(passes(seed, sex_is_heard=False) for seed in range(50)) >= 10
    assert all(passes(seed, signal=0.2) for seed in range(10))


def test_maleness_tells_the_sex_of_speakers_that_it_was_not_learnt_from(workers):
    corpus = corpus_for(load_recipe("vetrab"), shared("emodb/labels.csv"), workers)
    rows = np.flatnonzero(corpus.partitions != "train")[::4]
    scores = maleness(describe_voices([corpus.clips[row] for row in rows], workers))
    men = np.isin(corpus.speakers[rows], ["03", "10", "11", "12", "15"])
    assert np.mean(scores[men, None] > scores[~men]) > 0.95


@pytest.mark.parametrize(("speakers", "between"), [(30, 1), (5, 3)])
def test_the_band_covers_nine_in_ten_of_new_speakers_errors(speakers, between):
    def covered(seed):
        seen, new = clips(seed, 1, 600, speakers, between), clips(seed + 500, 1, 600, 60, between)
        slope, intercept = calibration.calibrate(seen, None)
        band = calibration.measure_band(seen, slope * seen.raw + intercept, None)
        return metrics.coverage(band, new.targets, slope * new.raw + intercept, new.seconds)

    assert 0.87 < np.mean([covered(seed) for seed in range(40)]) < 0.95


def test_train_says_what_a_weak_and_a_strong_gauge_can_tell():
    def told(deviation, reach):
        held_out = HeldOut(deviation, 2.1, True, reach=reach)
        return " ".join(outlook(Card(name="", scale=Scale.KSS, band=Band(deviation**2), held_out=held_out)))

    weak, strong = told(2.0, (4.1, 5.9)), told(0.8, (2.0, 8.5))
    assert "4.1 to 5.9" in weak and "no clear sign" in weak and "hardly ever reach the alert" in weak
    assert '"awake" and "sleepy"' in strong and "hardly" not in strong


def test_the_clips_behind_the_band_neither_fitted_nor_chose_its_predictions(table, workers):
    recipe = load_recipe("vetrab", SMALL)
    corpus = corpus_for(recipe, table, workers)
    plan = Experiment(recipe, corpus, workers).plan()
    assert sorted(np.concatenate([split.test for split in plan.folds])) == list(range(45))
    for split in plan.folds:
        assert len(split.devel) and not set(corpus.speakers[split.test]) & set(
            corpus.speakers[np.r_[split.train, split.devel]]
        )
    metrics = train(recipe, corpus, workers).model.card.metrics
    assert (metrics["held_out"]["clips"], metrics["devel"]["clips"]) == (45, 18) and metrics["test"]["coverage"] > 0.6


@pytest.mark.slow
def test_on_real_voices_without_ids_only_real_labels_earn_a_gauge(workers):
    recipe = load_recipe("vetrab", [*SMALL, "codebook.size=128", "regressor.kind=ridge", "regressor.c=0.1"])
    named = corpus_for(recipe, shared("emodb/labels.csv"), workers)
    speaker = np.unique(named.speakers, return_inverse=True)[1]
    corpus = replace(named, speakers=np.full(len(speaker), ""), partitions=np.where(speaker % 2, "train", "devel"))
    real = train(recipe, corpus, workers)
    assert real.model.card.held_out.earned and "inferred" in real.notes[0] and not real.model.card.fitted_speakers
    for seed in range(5):
        levels = np.random.default_rng(seed).integers(1, 10, 10)[speaker] * 1.0
        with pytest.raises(SleepgaugeError, match="will not show"):
            Monitor(train(recipe, replace(real.corpus, labels=levels), workers).model)
