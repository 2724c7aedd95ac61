import csv
import json
from dataclasses import replace
from datetime import UTC, datetime
from importlib.util import find_spec

import numpy as np
import pytest
from scipy.io import arff

from monitor import Monitor, Profile, SleepgaugeError, load_model, score_file
from monitor.audio.recording import Recording, read_clip
from monitor.model.file import save_model
from monitor.personal.adapt import adapt
from tests.support import RATE, demo, drowsy, frames_of, hiss, listen, lively, mean_value, need, piece, run, shared
from training.corpus.rows import Columns
from training.fitting.experiment import Experiment
from training.recipe import load_recipe
from training.train import corpus_for, train
from training.work.workers import open_workers

SMALL = ["codebook.size=24", "codebook.seeds=2"]
TINY_AUDEEP = ["audeep.units=8", "audeep.epochs=1", "audeep.spectrogram.seconds=0.6", "audeep.clip_db=-40,-60"]


def trained(table, workers, name="vetrab", *settings, change=lambda corpus: corpus, columns=Columns()):
    recipe = load_recipe(name, [*SMALL, *settings])
    return train(recipe, change(corpus_for(recipe, table, workers, columns)), workers)


def content(model, path):
    save_model(model, path)
    return path.read_bytes()


@pytest.mark.parametrize("pca", [None, 0, 0.95, 0.99])
def test_every_variant_learns_and_runs_live_where_it_agrees_with_score(table, workers, tmp_path, wav, pca):
    settings = [] if pca is None else ["ensemble.method=concatenate", f"ensemble.pca={pca}"]
    save_model(trained(table, workers, "vetrab", "scale=kss", *settings).model, tmp_path / "m")
    model, samples = load_model(tmp_path / "m"), np.concatenate([demo()[12 * RATE : 20 * RATE], hiss(2)])
    assert model.card.metrics["test"]["spearman"] > 0.8
    reading = listen(samples, model=model)[-1]
    assert reading.scale == "kss"
    assert reading.value == pytest.approx(score_file(wav(samples, subtype="FLOAT"), model).prediction, abs=0.01)
    assert score_file(wav(hiss(5)), model).prediction is None


def test_the_model_file_predicts_what_training_did_and_fits_the_labels(table, workers, tmp_path):
    result = trained(table, workers, "vetrab", "regressor.c=1e-5")
    save_model(result.model, tmp_path / "m")
    done = run(
        "evaluate",
        tmp_path / "m",
        "--data",
        table,
        "--json",
        "--predictions",
        tmp_path / "p.csv",
        "--report",
        tmp_path / "r.html",
    )
    rows = list(csv.DictReader((tmp_path / "p.csv").read_text().splitlines()))
    np.testing.assert_allclose([float(rows[row]["prediction"]) for row in result.rows], result.outputs[:, 0], atol=1e-3)
    summary = json.loads(done.stdout)
    assert summary["partitions"]["test"]["rmse"] < 1.5 and len(summary["speakers"]) == 6
    assert "fitted to 45 of these 54" in done.stderr and "<svg" in (tmp_path / "r.html").read_text("utf-8")


def test_nothing_of_the_test_partition_reaches_the_model(table, workers):
    def spoil(corpus):
        return replace(
            corpus, labels=np.r_[corpus.labels[:45], np.full(9, 99.0)], clips=corpus.clips[:45] + corpus.clips[:9]
        )

    one, other = (trained(table, workers, change=change).model for change in (lambda corpus: corpus, spoil))
    assert np.array_equal(one.systems[0].weights, other.systems[0].weights)
    assert (one.card.band, one.card.range) == (other.card.band, other.card.range)


def test_folds_keep_speakers_apart(table, workers):
    recipe = load_recipe("vetrab", [*SMALL, "split.by=speakers"])
    corpus = corpus_for(recipe, table, workers)
    folds = Experiment(recipe, corpus, workers).plan().folds
    assert len(folds) == 6
    for split in folds:
        basis, fitted, devel, test, _ = (set(corpus.speakers[rows]) for rows in vars(split).values())
        assert not basis & test and not fitted & devel and fitted | devel == basis


def test_the_gauge_refuses_a_model_that_only_guesses(table, workers):
    def shuffle(corpus):
        return replace(corpus, labels=np.random.default_rng(0).permutation(corpus.labels))

    with pytest.raises(SleepgaugeError, match=r"no better than guessing the mean|beyond chance"):
        Monitor(trained(table, workers, change=shuffle).model)


def test_jobs_do_not_change_the_model_and_the_cache_saves_work(table, tmp_path):
    models = []
    for jobs in (1, 3):
        with open_workers(jobs=jobs, cache=tmp_path / str(jobs)) as workers:
            models.append(content(trained(table, workers).model, tmp_path / "m"))
    with open_workers(cache=tmp_path / "3") as workers:
        stamps = {path: path.stat().st_ino for path in (tmp_path / "3").rglob("*.npz")}
        trained(table, workers, "vetrab", "regressor.c=0.5")
        changed = {
            path.parent.name for path in (tmp_path / "3").rglob("*.npz") if stamps.get(path) != path.stat().st_ino
        }
        for kind in ("frames", "codebooks", "bags", "fits"):
            next((tmp_path / "3" / kind).iterdir()).write_bytes(b"half a file")
        models.append(content(trained(table, workers).model, tmp_path / "m"))
    assert changed == {"fits"} and len(set(models)) == 1


def test_a_dask_cluster_gives_the_same_model(table, workers, tmp_path):
    need(find_spec("distributed"), "needs the dask extra")
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        settings = [part for setting in SMALL for part in ("--set", setting)]
        run(
            "train",
            "vetrab",
            "--data",
            table,
            "--out",
            tmp_path / "a",
            "--scheduler",
            cluster.scheduler_address,
            *settings,
        )
        assert cluster.scheduler.n_tasks > 0
    assert (tmp_path / "a").read_bytes() == content(trained(table, workers).model, tmp_path / "b")
    assert len((tmp_path / "a.predictions.csv").read_text().splitlines()) == 10


def test_the_windows_length_does_not_bias_a_log_weighted_model(table, workers):
    model = trained(table, workers, "compare19-boaw").model
    model = replace(
        model,
        card=type(model.card)(
            **{name: getattr(model.card, name) for name in ("name", "scale", "held_out")}, range=(-99, 99)
        ),
    )
    short, long = (mean_value(listen(lively(66), model=model, window_seconds=seconds)[-44:]) for seconds in (4, 40))
    assert short == pytest.approx(long, abs=0.15)


@pytest.mark.parametrize(
    ("task", "label", "metric", "kind"),
    [
        ("regression", "label", "spearman", type(None)),
        ("classification", "kind", "uar", str),
        ("detection", "kind", "auc", float),
    ],
)
def test_the_fused_baselines_do_every_task(table, workers, tmp_path, task, label, metric, kind):
    need(find_spec("torch"), "needs the audeep extra")
    result = trained(
        table, workers, "compare19", f"task={task}", "positive=low", *TINY_AUDEEP, columns=Columns(label=label)
    )
    save_model(result.model, tmp_path / "m")
    options = "--data", table, "--label-column", label, "--partition", "test", "--json"
    found = json.loads(run("evaluate", tmp_path / "m", *options).stdout)[metric]
    assert found == pytest.approx(result.model.card.metrics["test"][metric], abs=0.02) and found > 0.75
    # A buzz is no speech, which matters to regression alone.
    assert isinstance(score_file(table.with_name("s5_9.wav"), load_model(tmp_path / "m")).prediction, kind)
    assert "needs a BoAW regression model" in run("live", "--model", tmp_path / "m", status=1).stderr


def test_a_recipe_sets_the_sample_rate(table, workers):
    model = trained(table, workers, "compare19-boaw", "front_end.sample_rate=44100").model
    assert model.card.metrics["test"]["spearman"] > 0.8 and not model.running


@pytest.mark.parametrize(
    ("recipe", "files"),
    [
        ("vetrab", ["pairs.csv", "seeds.csv", "table1.csv", "table2.csv", "table3.csv"]),
        ("compare19-boaw", ["table2.csv"]),
    ],
)
def test_a_study_writes_tables_with_intervals(table, cache, tmp_path, recipe, files):
    settings = "--set", "codebook.size=16,32", "--set", "codebook.seeds=4", "--set", "study.resamples=20"
    run("study", recipe, "--data", table, "--out", tmp_path / "s", "--cache", cache, *settings)
    assert sorted(path.name for path in (tmp_path / "s").glob("*.csv")) == sorted(
        [*files, "predictions.csv", "systems.csv"]
    )
    row = next(csv.DictReader((tmp_path / "s" / "table2.csv").read_text().splitlines()))
    assert 0.5 < float(row["spearman_devel_low"]) <= float(row["spearman_devel_high"]) <= 1
    assert "<svg" in (tmp_path / "s" / "report.html").read_text("utf-8")


def test_exported_llds_and_codebook_give_the_exported_bags(table, workers, tmp_path):
    from training.features.openxbow import read_codebook

    save_model(trained(table, workers).model, tmp_path / "m")
    outputs = "--llds", tmp_path / "l.csv", "--bags", tmp_path / "b.arff", "--save-codebook", tmp_path / "c.txt"
    run("features", table.with_name("s0_1.wav"), "--model", tmp_path / "m", "--member", "2", *outputs)
    frames = np.loadtxt(tmp_path / "l.csv", np.float32, delimiter=";", skiprows=1, usecols=range(2, 132))
    quantiser = read_codebook(tmp_path / "c.txt").quantiser
    lines = (tmp_path / "b.arff").read_text().splitlines()
    (tmp_path / "numbers.arff").write_text("\n".join([*lines[:2], *lines[3:-1], lines[-1].partition(",")[2]]))
    (bag,), _ = arff.loadarff(tmp_path / "numbers.arff")  # SciPy reads no string column
    np.testing.assert_allclose(bag.tolist(), quantiser.count(quantiser.words(frames)) / len(frames), rtol=1e-6)


def test_training_never_overwrites_its_labels(table):
    assert "would be lost" in run("train", "vetrab", "--data", table.parent, "--out", table, status=1).stderr


@pytest.mark.slow
def test_a_small_log_weighted_starter_ranks_unseen_speakers_and_reads_its_calibration_as_50(workers):
    settings = "codebook.size=128", "codebook.weighting=log", "augment.copies=1", "split.folds=3"
    model = trained(shared("emodb/labels.csv"), workers, "live", "scale=voice", "split.by=speakers", *settings).model
    assert model.card.metrics["held_out"]["spearman"] > 0.84 and model.card.held_out.earned
    values = []
    for number, path in enumerate(sorted(shared("librispeech").glob("*.flac"))[:8]):
        samples, profile = read_clip(Recording(path)), Profile(f"reader{number}")
        profile.add(frames_of(samples).values, "desk", datetime.now(UTC))
        values.append(listen(samples, model=adapt(model, profile, "desk"))[-1].value)
    # A profile has lost its frames' order, which matters to such bags: one reader may lie several points off.
    assert np.mean(values) == pytest.approx(50, abs=2), values


def test_a_clip_without_speech_gets_a_line_in_the_predictions(speech_table, cache, tmp_path):
    settings = [part for setting in (*SMALL, "augment.copies=0") for part in ("--set", setting)]
    done = run("train", "live", "--data", speech_table, "--out", tmp_path / "m", "--cache", cache, *settings)
    assert "Left out quiet.wav. No speech" in done.stderr
    assert "quiet.wav," in (tmp_path / "m.predictions.csv").read_text().splitlines()


def test_a_fused_regression_model_gives_the_mean_of_its_systems(speech_table, workers, wav):
    model = trained(speech_table, workers, "compare19", "systems=functionals,boaw").model
    early, late = (score_file(wav(samples, subtype="FLOAT"), model).prediction for samples in (lively(3), drowsy(3)))
    each = [system.outputs(system.features.of_clip(drowsy(3)))[0] for system in model.systems]
    assert early + 2 < late == pytest.approx(np.clip(np.mean(each), 1, 9), abs=1e-3)


def test_on_a_microphone_a_papers_model_does_not_follow_the_gain(speech_table, workers):
    model, samples = trained(speech_table, workers).model, piece(8, 30)
    plain, matched = (
        [listen(samples * np.float32(gain), model=model, match_gain=match)[-1].value for gain in (1, 0.03)]
        for match in (False, True)
    )
    assert abs(plain[0] - plain[1]) > 0.5 and matched[0] == pytest.approx(matched[1], abs=0.1)
