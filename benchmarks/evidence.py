"""How often made-up ratings earn a gauge: python -m benchmarks.evidence [choose]

The voices are 24 of CREMA-D's actors, with 60 clips each. `choose` takes those of its train partition and shows the
effect of the limit for inferred speakers; otherwise they are from devel and test.
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.common import DATA, SCRATCH, table
from monitor.model.scales import Scale
from monitor.outputs.text import write_csv
from training.features.voices import with_inferred_speakers
from training.fitting.contrasts import centred
from training.fitting.evidence import doubt
from training.fitting.metrics import spearman
from training.recipe import load_recipe
from training.train import corpus_for, train
from training.work.workers import open_workers

DRAWS, SPEAKERS, CLIPS = 100, 24, 60
SMALL = [
    "codebook.size=256",
    "codebook.seeds=1",
    "regressor.kind=ridge",
    "regressor.c=0.01,0.1,1",
    "study.resamples=200",
]
RECIPE = load_recipe("vetrab", [*SMALL, "regressor.output=raw", "scale=kss", "split.folds=3"])
HEARD = 0.6  # the share of a real rating's deviation that is the acted state; it gives about 0.4 within speakers
LIMITS = (2.58, 3.3, 4.0)
CASES = (  # the ratings, whether speakers are named, and whether there are partitions
    ("level", False, True),
    ("level", False, False),
    ("level and noise", False, True),
    ("real", False, True),
    ("real", False, False),
    ("real and level", False, True),
    ("sex and noise", False, True),
    ("level", True, True),
    ("sex and noise", True, True),
    ("real", True, True),
    ("real and level", True, True),
)


def actors(workers, choosing):
    """Twelve train, six are devel and six test."""
    whole = corpus_for(RECIPE, DATA / "crema" / "labels.csv", workers)
    rng, rows = np.random.default_rng(0), []
    for at, name in enumerate(sorted(set(whole.speakers[(whole.partitions == "train") == choosing]))[:SPEAKERS]):
        for row in rng.permutation(np.flatnonzero(whole.speakers == name))[:CLIPS]:
            partition = ("train", "devel", "train", "test")[at % 4]
            rows.append((str(whole.clips[row].path), whole.labels[row], name, partition, whole.groups["sex"][row]))
    write_csv(SCRATCH / "actors.csv", [("file_name", "label", "speaker", "partition", "sex"), *rows])
    return corpus_for(RECIPE, SCRATCH / "actors.csv", workers)


def ratings(kind, corpus, seed):
    rng, speaker = np.random.default_rng(seed), np.unique(corpus.speakers, return_inverse=True)[1]
    level, noise, state = (
        rng.integers(1, 10, SPEAKERS)[speaker],
        rng.normal(size=len(speaker)),
        centred(corpus.labels, speaker),
    )
    real = HEARD * state / state.std() + (1 - HEARD**2) ** 0.5 * noise
    made = {
        "level": level,
        "level and noise": level + noise,
        "sex and noise": 4 + 2 * (corpus.groups["sex"] == "m") + 1.8 * noise,
        "real": 5 + 2 * real,
        "real and level": 2.5 + level / 2 + 1.7 * real,
    }
    return made[kind].round().clip(1, 9).astype(float)


def draw(kind, truth, seen, workers, seed):
    labels = ratings(kind, truth, seed)
    trained = train(RECIPE, replace(seen, labels=labels, scale=Scale.KSS), workers)
    (rows, outputs), card = trained.held_out, trained.model.card
    within = spearman(*(centred(one, truth.speakers[rows]).round(9) for one in (labels[rows], outputs[:, 0])))
    low, high = card.metrics["held_out"]["intervals"]["spearman"]
    passes = [not doubt(trained.claims.evidence, limit) for limit in LIMITS]
    return card.held_out.earned, within, low <= 0 <= high, card.metrics.get("test", {}).get("coverage", np.nan), *passes


def main(workers, choosing):
    truth, rows = actors(workers, choosing), []
    for kind, named, partitioned in CASES:
        seen = truth if partitioned else replace(truth, partitions=np.full(len(truth.names), ""))
        if not named:
            seen = with_inferred_speakers(replace(seen, speakers=np.full(len(truth.names), ""), groups={}), workers)
        one = partial(draw, kind, truth, seen, replace(workers, jobs=1))
        found = np.array([one(0), *workers.run("", [partial(one, seed) for seed in range(1, DRAWS)])], float)
        earned, within, holds_zero, coverage, *passes = found.T
        figures = (
            f"{within.mean():.2f}",
            f"{holds_zero.mean():.0%}",
            f"{coverage.mean():.0%} ({np.quantile(coverage, 0.05):.0%})",
        )
        rows.append(
            (kind, named, partitioned, int(earned.sum()), *([int(p.sum()) for p in passes] if choosing else figures))
        )
    measures = (
        LIMITS if choosing else ("Within speakers", "The interval holds 0", "Coverage on test (lowest twentieth)")
    )
    table(("Ratings", "Ids", "Partitions", f"Gauges in {DRAWS}", *map(str, measures)), rows)


if __name__ == "__main__":
    SCRATCH.mkdir(exist_ok=True)
    with open_workers() as opened:
        main(opened, sys.argv[1:] == ["choose"])
