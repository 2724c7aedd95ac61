import numpy as np
import pytest
from sklearn.linear_model import Ridge

from monitor import SleepgaugeError, load_model
from tests.support import buzz, run
from training.features.block import Values
from training.fitting import svm
from training.fitting.experiment import Experiment
from training.fitting.penalties import Grouping
from training.fitting.scaling import fit_scaling
from training.recipe import load_recipe
from training.settings import Augment, Regressor
from training.train import corpus_for, train

SMALL = ["codebook.size=24", "codebook.seeds=2", "regressor.kind=ridge", "regressor.c=1", "regressor.output=raw"]


@pytest.fixture
def days(wav, tmp_path):
    rows = []
    for at, (speaker, day) in enumerate((speaker, day) for speaker in ("s0", "r1", "r2") for day in "aabb"):
        wav(buzz(170, seed=100 + at), f"day{at}.wav")
        rows.append(f"day{at}.wav,{speaker},{day}")
    (tmp_path / "days.csv").write_text("\n".join(["file_name,speaker,day", *rows]))
    return tmp_path / "days.csv"


def test_ridge_is_scikit_learns():
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=(30, 8)), rng.normal(3, size=30), rng.uniform(0.5, 1.5, 30)
    dual, bias = svm.solve(x @ x.T, y, 2.0, Regressor("ridge"), "regression", 0, weights)
    expected = Ridge(30 / 2.0).fit(x, y, weights)
    np.testing.assert_allclose([*(x.T @ dual[:, 0]), *bias], [*expected.coef_, expected.intercept_], atol=1e-9)


def test_labels_that_count_within_a_speaker_ignore_each_speakers_level(table, workers):
    rows = [line.split(",") for line in table.read_text().splitlines()[1:]]
    shifted = [f"{name},{int(label) + 40 * (int(who[1]) % 2)},{who},{part}" for name, label, who, part, _ in rows]
    table.with_name("shifted.csv").write_text("\n".join(["file_name,label,speaker,partition", *shifted]))
    recipe = load_recipe("vetrab", [*SMALL, "labels.within_speaker=true"])
    plain, moved = (
        train(recipe, corpus_for(recipe, path, workers), workers) for path in (table, table.with_name("shifted.csv"))
    )
    np.testing.assert_allclose(plain.model.systems[0].weights, moved.model.systems[0].weights, atol=1e-3)
    assert moved.model.card.metrics["held_out"]["within_speaker"]["spearman"] > 0.8


def test_no_fold_learns_from_the_days_of_a_speaker_that_it_scores(table, days, workers):
    recipe = load_recipe("vetrab", [*SMALL, "augment.day_penalty=5", "split.by=speakers"])
    corpus = corpus_for(recipe, [table, days], workers)
    plan = Experiment(recipe, corpus, workers).plan()
    assert len(plan.final.unlabelled) == 12 and min(len(split.unlabelled) for split in plan.folds) < 12
    assert not any(set(corpus.speakers[split.test]) & set(corpus.speakers[split.basis]) for split in plan.folds)


@pytest.mark.parametrize(("penalty", "column"), [("day_penalty", 0), ("content_penalty", 1), ("voice_penalty", 2)])
def test_each_penalty_holds_down_its_own_kind_of_difference(penalty, column):
    clips = np.arange(64)
    days, speakers = clips // 4, clips // 16
    values = np.stack([days % 2, clips % 2, speakers % 2], axis=1).astype(np.float32)
    grouping = Grouping(0 * clips, speakers, speakers, days, clips >= 0)
    spread = fit_scaling(Values.of(values), "standard", Augment(**{penalty: 1.0}), grouping).apply(values).std(axis=0)
    assert spread[column] < 0.2 * np.delete(spread, column).min()


def test_train_takes_several_corpora_and_names_the_one_with_a_problem(table, days, cache, tmp_path, workers):
    settings = [part for setting in (*SMALL, "augment.day_penalty=5") for part in ("--set", setting)]
    run("train", "vetrab", "--data", table, "--data", days, "--out", tmp_path / "m", "--cache", cache, *settings)
    assert load_model(tmp_path / "m").card.metrics["test"]["spearman"] > 0.8
    days.write_text(days.read_text() + "\ngone.wav,r2,b")
    with pytest.raises(SleepgaugeError, match=r"days\.csv, row 14: .* missing"):
        corpus_for(load_recipe("vetrab"), [table, days], workers)
