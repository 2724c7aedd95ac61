"""The papers' methods on the public corpora: python -m benchmarks.corpora [vetrab] [openxbow] [baselines]"""

import csv
import sys
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, EMODB, SCRATCH, table
from training.corpus.rows import Columns
from training.features.representations import learn_representations
from training.fitting.experiment import Experiment
from training.fitting.metrics import HEADLINE
from training.recipe import load_recipe
from training.studies.study import study
from training.train import corpus_for, train
from training.work.workers import open_workers

# 188 training clips give auDeep's batches of 64 too few steps; its spectrograms are cut to keep CPUs viable.
SMALL_AUDEEP = ("audeep.batch_size=16", "audeep.units=128", "audeep.spectrogram.seconds=3")


def run(workers, name, *settings, data=EMODB, columns=Columns()):
    recipe = load_recipe(name, settings)
    return recipe, corpus_for(recipe, data, workers, columns)


def show(tables):
    for one in tables:
        print(f"\n{one.title}")
        for piece in one.pieces(intervals=False):
            table(*piece)


def vetrab(workers):
    rows = []
    for title, split in (("Each speaker left out", "speakers"), ("Partitions", "partitions")):
        found = train(*run(workers, "vetrab", "codebook.size=512", f"split.by={split}"), workers).model.card.metrics
        for part in ("devel", "test") if "test" in found else ("held_out",):
            figures = found[part]["spearman"], found[part]["rounded"]["spearman"]
            rows.append((title, part, *(f"{figure:.3f}" for figure in figures)))
    table(("vetrab, 2 x 512", "", "Spearman", "Corrected and rounded"), rows)
    show(study(*run(workers, "vetrab", "study.resamples=200"), SCRATCH / "vetrab", workers))


def openxbow(workers):
    rows = []
    for size in (125, 500):
        recipes = (
            run(workers, "compare19-boaw", f"codebook.size={size}", f"codebook.seeds=[{seed}]") for seed in range(3)
        )
        found = [train(*recipe, workers).model.card.metrics for recipe in recipes]
        means = (np.mean([one[part]["rounded"]["spearman"] for one in found]) for part in ("devel", "test"))
        rows.append((f"2 x {size}", *(f"{mean:.3f}" for mean in means)))
    table(("compare19-boaw, three seeds", "devel", "test"), rows)


def esc_table():
    """ESC-10 by its folds: 1 and 2 train, 3 is devel and 4 is test."""
    path = SCRATCH / "esc10.csv"
    clips = sorted((DATA / "nonspeech" / "esc10").glob("*/*.ogg"))
    with path.open("w", newline="") as file:
        rows = [(clip, clip.parent.name, {"3": "devel", "4": "test"}.get(clip.name[0], "train")) for clip in clips]
        csv.writer(file).writerows([("file_name", "label", "partition"), *rows])
    return path


def baselines(workers):
    emotions = {"columns": Columns(label="emotion")}
    tasks = {
        "regression": ((), {}),
        "emotions": (("task=classification",), emotions),
        "chainsaw": (("task=detection", "positive=chainsaw"), {"data": esc_table()}),
    }
    for name, (settings, source) in tasks.items():
        recipe, corpus = run(workers, "compare19", *SMALL_AUDEEP, "study.resamples=200", *settings, **source)
        show(study(recipe, corpus, SCRATCH / name, workers))
        untrained = run(workers, "compare19-audeep", *SMALL_AUDEEP, "audeep.epochs=0", *settings, **source)
        found, metric = train(*untrained, workers).model.card.metrics, HEADLINE[recipe.task]
        parts = found.get("devel", found["held_out"]), found["test"]
        print("Untrained auDeep:", *(f"{part.get('rounded', part)[metric]:.3f}" for part in parts))
        basis = Experiment(recipe, corpus, workers).plan().final.basis
        learnt = learn_representations(corpus.clips, basis, recipe.audeep, recipe.front_end.sample_rate, workers)
        print(
            "Held-out error, before and after:", [one.held_out_errors[[0, 1, -1]].round(3).tolist() for one in learnt]
        )


if __name__ == "__main__":
    Path(SCRATCH).mkdir(exist_ok=True)
    with open_workers() as opened:
        for part in (vetrab, openxbow, baselines):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(opened)
