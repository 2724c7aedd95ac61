"""The example of docs/features.md, taken from that page, works in training, in `score` and in the gauge."""

import re

import numpy as np
import pytest

from monitor import load_model, score_file
from monitor.features.kinds import KINDS
from monitor.model.file import save_model
from tests.support import ROOT, drowsy, hiss, listen, lively, run
from training.recipe import load_recipe
from training.train import corpus_for, train


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    names = {"__name__": __name__}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / "features.md").read_text("utf-8"), re.DOTALL)[1], names)
    monkeypatch.setitem(KINDS, "prosody", names["Prosody"])


@pytest.mark.parametrize("systems", ["prosody", "prosody,boaw"])
def test_one_class_and_one_registration_are_enough(speech_table, workers, tmp_path, wav, systems):
    recipe = load_recipe("live", [f"systems={systems}", "codebook.size=16", "codebook.seeds=2", "augment.copies=1"])
    save_model(train(recipe, corpus_for(recipe, speech_table, workers), workers).model, tmp_path / "m")
    model, values = load_model(tmp_path / "m"), []
    for samples in (lively(8), drowsy(8)):
        samples = np.concatenate([samples, hiss(1)])
        values.append(score_file(wav(samples, subtype="FLOAT"), model).prediction)
        assert listen(samples, model=model)[-1].value == pytest.approx(values[-1], abs=0.01)
    assert values[0] + 2 < values[1]
    assert "no features of the kind 'prosody'" in run("score", "x.wav", "--model", tmp_path / "m", status=1).stderr
