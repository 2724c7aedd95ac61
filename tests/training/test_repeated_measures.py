import csv
import json
from datetime import UTC, datetime

import numpy as np
import pytest
import soundfile

from monitor import Profile, SleepgaugeError, load_model
from monitor.model.file import save_model
from monitor.personal.adapt import adapt
from tests.support import RATE, buzz, frames_of, listen, piece, run
from training.corpus.rows import Columns
from training.corpus.visits import hour_of_day
from training.evaluate import evaluate
from training.fitting.experiment import Experiment
from training.recipe import load_recipe
from training.scoring.scored import Scored
from training.studies.pool import Pool
from training.train import corpus_for, train

SMALL = ["codebook.size=24", "codebook.seeds=1", "study.resamples=50"]
PROSODY = ["systems=markers", "regressor.kind=ridge", "regressor.c=100", "regressor.output=raw", "study.resamples=20"]


@pytest.fixture(scope="module")
def visits(tmp_path_factory):
    """Eight people, far apart in pitch, at three visits. Sleepiness lowers the pitch a little."""
    folder, lines = tmp_path_factory.mktemp("visits"), ["File Name;KSS;Subject;Visit;Time;Sex"]
    for person in range(8):
        for visit, (name, time) in enumerate(
            (("Rested", "9:00"), ("evening", "11:30 PM"), ("night", "2027-01-05 04:00"))
        ):
            for take in range(2):
                kss, clip = 2 + 3 * visit + person % 2, f"{person}-{visit}-{take}.wav"
                soundfile.write(folder / clip, buzz(130 + 19 * person - 3 * kss, seed=len(lines)), RATE)
                lines.append(f"{clip};{kss};p{person};{name};{time};{'mf'[person // 4]}")
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder / "labels.csv"


def options(settings):
    return [part for setting in settings for part in ("--set", setting)]


@pytest.mark.parametrize(
    ("text", "hour"),
    [
        ("22:30", 22.5),
        ("12:15 am", 0.25),
        ("10:30:00 P.M.", 22.5),
        ("2027-01-31T06:00+01:00", 6),
        ("31.01.2027 7h30", 7.5),
    ],
)
def test_times_of_day_as_people_write_them(text, hour):
    assert hour_of_day(text) == hour


def test_a_time_column_that_means_something_else_is_a_problem_only_if_it_was_named(table, workers):
    rows = table.read_text().splitlines()
    table.with_name("timed.csv").write_text("\n".join([f"{rows[0]},time", *(f"{row},1.25" for row in rows[1:])]))
    recipe = load_recipe("vetrab")
    assert np.isnan(corpus_for(recipe, table.with_name("timed.csv"), workers).hours).all()
    with pytest.raises(SleepgaugeError, match=r"row 2: the time '1\.25' is no time of day"):
        corpus_for(recipe, table.with_name("timed.csv"), workers, Columns(time="time"))


def test_a_rating_of_ten_counts_as_nine(table, workers):
    table.with_name("ten.csv").write_text(table.read_text().replace(",9,", ",10,"))
    assert corpus_for(load_recipe("vetrab", ["scale=kss"]), table.with_name("ten.csv"), workers).labels.max() == 9


def test_figures_come_pooled_within_speakers_and_by_visit_beside_their_rivals(visits, workers):
    corpus = corpus_for(load_recipe("vetrab"), visits, workers)
    person, jitter = np.arange(48) // 6, np.tile([-0.5, 0.5], 24)
    found = Scored(corpus, np.arange(48), (corpus.labels + 4 * (person % 3 - 1) + jitter)[:, None]).summary()
    assert (
        found["within_speaker"]["mae"] == pytest.approx(0.5) and found["pearson"] < 0.7 < found["within_speaker"]["ccc"]
    )
    assert found["by_visit"]["mae"] == pytest.approx(np.abs(4 * (person % 3 - 1)).mean())
    assert found["intervals"]["mae"][0] < found["mae"] < found["intervals"]["mae"][1]
    alone = found["alone"]
    assert (
        alone["time_of_day"]["pearson"] > 0.9 and alone["sex"]["pearson"] < 0.1 and np.isnan(alone["mean"]["pearson"])
    )
    assert alone["mean"]["mae"] == pytest.approx(np.abs(corpus.labels - corpus.labels.mean()).mean())


def test_train_writes_every_held_out_prediction_and_evaluate_knows_its_speakers_again(visits, cache, tmp_path, wav):
    model, predictions = tmp_path / "m", tmp_path / "p.csv"
    done = run(
        "train",
        "vetrab",
        "--data",
        visits,
        "--out",
        model,
        "--predictions",
        predictions,
        "--cache",
        cache,
        *options(SMALL),
    )
    assert all(text in done.stdout for text in ("within speakers", "by visit", "time of day alone", "sex alone"))
    short, full = (list(csv.DictReader(p.read_text().splitlines())) for p in (predictions, tmp_path / "m.held-out.csv"))
    assert len(short) == 48 and [row["prediction"] for row in short] == [row["prediction"] for row in full]
    errors = [abs(float(row["label"]) - float(row["prediction"])) for row in full]
    assert np.mean(errors) == pytest.approx(load_model(model).card.metrics["held_out"]["mae"], abs=1e-3)

    rows = [f"{wav(buzz(130 + 19 * at - 15, seed=900 + at), f'{at}.wav')},5,P{at // 2}" for at in range(8)]
    (tmp_path / "new.csv").write_text("\n".join(["file_name,kss,speaker", *rows]))
    found = json.loads(run("evaluate", model, "--data", tmp_path / "new.csv", "--json").stdout)
    assert any("4 of these 4 speakers have ids" in note and "held-out speakers" in note for note in found["notes"])
    assert (
        0 <= found["coverage"] <= 1
        and {"mae", "within_speaker"} <= set(found["intervals"])
        and "mae" in found["within_speaker"]
    )


@pytest.mark.parametrize("settings", [["normalise.by=speaker"], ["normalise.by=visit", "normalise.visit=rested"]])
def test_speaker_normalisation_removes_who_is_speaking_in_training_and_in_evaluate(visits, workers, tmp_path, settings):
    plain, recipe = (load_recipe("vetrab", [*PROSODY, *more]) for more in ((), settings))
    before, after = (train(one, corpus_for(one, visits, workers), workers).model for one in (plain, recipe))
    assert before.card.metrics["held_out"]["spearman"] + 0.3 < after.card.metrics["held_out"]["spearman"]
    assert after.card.band.half_width(20) > 2 * after.card.normalised.band.half_width(20)
    save_model(after, tmp_path / "m")
    found = evaluate(load_model(tmp_path / "m"), visits, workers, Columns()).summary
    assert (
        found["mae"] < 0.8 and found["clips"] == after.card.metrics["held_out"]["clips"] == (48, 32)[len(settings) - 1]
    )


def test_a_missing_rested_visit_is_named(visits, workers):
    recipe = load_recipe("vetrab", ["normalise.by=visit", "normalise.visit=first"])
    with pytest.raises(SleepgaugeError, match="8 speakers, such as p0, have no clip of the rested visit"):
        train(recipe, corpus_for(recipe, visits, workers), workers)


def test_in_the_gauge_a_calibration_stands_in_for_the_rested_clips(speech_table, workers):
    rows = speech_table.read_text().splitlines()[1:-1]
    path = speech_table.with_name("rested.csv")
    path.write_text("\n".join(["file_name,kss,speaker", *(f"{row},one" for row in rows)]))
    recipe = load_recipe("live", [*SMALL, "augment.copies=0", "normalise.by=speaker"])
    model = train(recipe, corpus_for(recipe, path, workers), workers).model
    assert not adapt(model, Profile()).may_alert
    Profile().add(frames_of(piece(26, 36)).values, "desk", datetime.now(UTC))
    adapted = adapt(model, Profile())
    unknown, known = (listen(piece(36, 46), model=one)[-1] for one in (model, adapted))
    assert adapted.may_alert and known.calibrated and known.scale == "kss" and model.card.normalised.rested < 4
    assert unknown.value > 6.5 and known.value == pytest.approx(model.card.normalised.rested, abs=1.5)


def test_a_cross_validated_study_counts_each_speaker_once_and_compares_in_pairs(visits, workers, cache, tmp_path):
    recipe = load_recipe("vetrab", SMALL)
    pool = Pool(Experiment(recipe, corpus_for(recipe, visits, workers), workers))
    assert sorted(pool.rows["devel"]) == sorted(pool.rows["test"]) == list(range(48))
    assert set(np.bincount(np.concatenate([split.devel for split in pool.splits]))) == {2}

    settings = options([*SMALL, "systems=boaw,markers", "study.beside=''", "normalise.by=speaker"])
    run("study", "compare19", "--data", visits, "--out", tmp_path, "--cache", cache, *settings)
    systems, pairs, predictions = (
        list(csv.DictReader((tmp_path / f"{name}.csv").read_text().splitlines()))
        for name in ("systems", "pairs", "predictions")
    )
    by_name = {row["system"]: row for row in systems}
    assert {"boaw", "markers", "fusion", "mean alone", "time of day alone", "sex alone"} == set(by_name)
    for row in pairs:
        better, worse = (float(by_name[name]["by_visit"]) for name in row["pair"].split(" over "))
        assert float(row["by_visit"]) == pytest.approx(better - worse, abs=1e-4)
    errors = [abs(float(row["label"]) - float(row["markers"])) for row in predictions]
    assert (len(pairs), len(errors)) == (3, 48) and np.mean(errors) == pytest.approx(
        float(by_name["markers"]["mae"]), abs=1e-3
    )
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "normalise.by = &quot;speaker&quot;" in page and "opensmile 2.6" in page
