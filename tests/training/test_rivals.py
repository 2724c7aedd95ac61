import csv
import json
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from msgspec import structs

from monitor import SleepgaugeError, load_model, score_file
from monitor.frontend.smile.functionals import egemaps, functional_names
from monitor.model.file import save_model
from tests.support import RATE, drowsy, hiss, listen, lively, need, run
from training.corpus.own_features import read_own_features
from training.corpus.rows import Columns, Row
from training.recipe import load_recipe
from training.train import corpus_for, train

WHISPER = "openai/whisper-tiny"


def trained(table, workers, tmp_path, name, *settings):
    recipe = load_recipe(name, ["study.resamples=20", *settings])
    save_model(train(recipe, corpus_for(recipe, table, workers), workers).model, tmp_path / "m")
    return load_model(tmp_path / "m")


def test_fisher_vectors_run_live_where_they_agree_with_score(speech_table, workers, tmp_path, wav):
    model, values = trained(speech_table, workers, tmp_path, "fisher", "fisher.components=2,4"), []
    for samples in (lively(8), drowsy(8)):
        samples = np.concatenate([samples, hiss(1)])
        values.append(score_file(wav(samples, subtype="FLOAT"), model).prediction)
        assert listen(samples, model=model)[-1].value == pytest.approx(values[-1], abs=0.01)
    assert values[0] + 3 < values[1]


def test_egemaps_are_opensmiles_and_train(table, workers, tmp_path):
    import opensmile

    expected = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02).process_signal(lively(2), RATE)
    np.testing.assert_allclose(egemaps(lively(2), RATE), expected.to_numpy()[0], rtol=1e-6)
    assert functional_names("eGeMAPSv02") == list(expected.columns) and len(egemaps(hiss(0.01), RATE)) == 88
    assert trained(table, workers, tmp_path, "egemaps").card.metrics["test"]["spearman"] > 0.8


@pytest.fixture
def whisper():
    need(find_spec("torch") and find_spec("transformers"), "needs the encoder extra")
    from monitor.features.pretrained import load_pretrained

    try:
        return load_pretrained(WHISPER, 1.0, download=True)
    except SleepgaugeError as error:
        need(False, str(error))


def test_an_encoder_has_its_layer_chosen_on_devel_and_scores_without_downloading(
    whisper, table, workers, tmp_path, wav
):
    model = trained(table, workers, tmp_path, "encoder", f"encoder.model={WHISPER}", "encoder.seconds=1")
    (system,) = model.systems
    assert whisper.shape == (5, 768) and model.card.metrics["test"]["spearman"] > 0.8
    assert model.card.metrics["chosen"][0]["setting"] == f"layer {system.features.settings.layer}"
    assert 1 <= score_file(wav(drowsy(2.5)), model).prediction <= 9
    for change, cause in (({"model": "nobody/nothing"}, "Only training downloads"), ({"digest": "0"}, "has changed")):
        features = replace(system.features, settings=structs.replace(system.features.settings, **change))
        with pytest.raises(SleepgaugeError, match=cause):
            features.of_clip(drowsy(1))


def test_an_encoder_that_is_not_named_is_asked_for_before_any_work(workers, tmp_path):
    with pytest.raises(SleepgaugeError, match=r"--set encoder\.model="):
        corpus_for(load_recipe("encoder"), tmp_path / "unread.csv", workers)


def test_exported_functionals_with_labels_train_as_ones_own_features(table, cache, tmp_path, wav):
    own, common = tmp_path / "own.csv", ("--data", table, "--cache", cache)
    run("features", *common, "--egemaps", own, "--functionals", tmp_path / "all.arff", "--labels")
    header, first = list(csv.reader(own.read_text().splitlines(), delimiter=";"))[:2]
    assert header[-3:] == ["speaker", "partition", "label"] and first[-3:] == ["'s0'", "'train'", "1"]
    arff = (tmp_path / "all.arff").read_text()
    assert arff.count(" numeric") == 6374 and "@attribute 'partition' {'devel','test','train'}" in arff

    run("train", "table", *common, "--features", own, "--out", tmp_path / "m")
    model = load_model(tmp_path / "m")
    found = json.loads(
        run("evaluate", tmp_path / "m", *common, "--features", own, "--partition", "test", "--json").stdout
    )
    assert model.systems[0].features.size == 88 and found["mae"] == pytest.approx(
        model.card.metrics["test"]["mae"], abs=1e-3
    )
    assert "--features" in run("score", wav(lively(1)), "--model", tmp_path / "m", status=1).stderr


def own_features(tmp_path, text):
    (tmp_path / "f.csv").write_text(text, "utf-8")
    rows = [Row("", name, tmp_path / name, "") for name in ("audio/a.wav", "audio/b.wav")]
    return read_own_features(tmp_path / "f.csv", rows, Columns())


@pytest.mark.parametrize(
    "text",
    [
        "file_name,x,y\naudio/b.wav,3,4\naudio/a.wav,1.5,\N{MINUS SIGN}2\nother.wav,0,0",
        "My features\n\nFile;KSS;x;y;\na.wav;7;1,5;-2;\n;;;;\nb.wav;1;3;4;",
        ",file,start,end,x,y\n0,audio\\a.wav,0 days 00:00:00,NaT,1.5,-2\n1,audio\\b.wav,0 days 00:00:00,NaT,3,4",
    ],
)
def test_own_features_as_people_save_them(tmp_path, text):
    found = own_features(tmp_path, text)
    assert found.columns == ("x", "y") and found.values.tolist() == [[1.5, -2], [3, 4]]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a.wav;1\nb.wav;", "row 3: '' under x is not a number"),
        ("a.wav;1\nb.wav;inf", "not a number"),
        ("a.wav;1", "no row for 1 of the clips, such as b.wav"),
        ("a.wav;1\na.wav;2", "has a row already"),
        ("a.wav;1,234\nb.wav;2", "a decimal one"),
    ],
)
def test_a_bad_feature_table_is_refused(tmp_path, rows, cause):
    with pytest.raises(SleepgaugeError, match=cause):
        own_features(tmp_path, f"file_name;x\n{rows}")


def test_a_gated_models_export_keeps_its_front_end_and_the_audios_times(wav, tmp_path):
    path = wav(np.concatenate([hiss(2), lively(3), hiss(3), drowsy(3)]))
    book, llds, ours, again = (tmp_path / name for name in ("book.txt", "llds.csv", "ours.csv", "again.csv"))
    run("features", path, "--model", "starter", "--member", 1, "--save-codebook", book, "--llds", llds, "--bags", ours)
    run("features", path, "--codebook", book, "--bags", again)
    times = np.loadtxt(llds, delimiter=";", skiprows=1, usecols=1)
    shares, counts = (np.array(one.read_text().splitlines()[1].split(";")[1:], float) for one in (ours, again))
    np.testing.assert_allclose(shares * len(times), counts, atol=1e-3)
    assert 1.7 < times[0] < 2.3 and times[-1] > 10.5 and not ((times > 5.5) & (times < 7.6)).any()


def test_a_detection_is_submitted_with_its_class_and_its_confidence(table, cache, tmp_path):
    settings = "--set", "task=detection", "--set", "positive=low", "--set", "codebook.size=24", "--label-column", "kind"
    run("train", "compare19-boaw", "--data", table, "--out", tmp_path / "m", "--cache", cache, *settings)
    rows = list(csv.DictReader((tmp_path / "m.predictions.csv").read_text().splitlines()))
    assert list(rows[0]) == ["file_name", "prediction", "confidence"] and {row["prediction"] for row in rows} == {
        "low",
        "not low",
    }
    assert all((row["prediction"] == "low") == (float(row["confidence"]) > 0.5) for row in rows)
