"""Vetráb and Gosztolya's Tables I to III and their figures."""

from itertools import combinations

import numpy as np

from monitor.errors import SleepgaugeError
from monitor.outputs.page import Page
from monitor.units import Floats
from training.fitting.experiment import Fit
from training.kinds.bags import fit_ensemble
from training.recipe import Ensemble
from training.reports.figures import add_curves
from training.studies.results import PARTS, Cell, Estimate, Pool, Table

_METRICS = ("pearson", "spearman")
_CONCATENATIONS = {"concatenated": 0.0, "PCA 95": 0.95, "PCA 99": 0.99}
_MEMBER_ROWS = ("best member", "worst member", "average member", "prediction average")
_SEED_DRAWS = 50

_Scores = dict[tuple[str, str, str], Estimate]  # by way of predicting, metric and part


def study_ensemble(pool: Pool, sizes: tuple[int, ...], page: Page) -> list[Table]:
    experiment = pool.experiment
    workers, method = experiment.workers, experiment.recipe.codebook.methods[0]
    room = min(int(experiment.frames.lengths[split.basis].sum()) for split in pool.splits)
    room = min(room, experiment.recipe.codebook.sample_frames)
    if skipped := [str(size) for size in sizes if size > room]:
        workers.say(f"Left out, as there are only {room} training frames: sizes {', '.join(skipped)}.")
    sizes = tuple(sorted({size for size in sizes if size <= room}))
    if not sizes or sizes[0] < experiment.recipe.codebook.assignments:
        raise SleepgaugeError(f"Choose study.sizes between codebook.assignments and {room}.")

    first = Table("table1", "Table I. Members and their average (Pearson)")
    third = Table("table3", "Table III. Concatenated bags and PCA")
    seeds = Table("seeds", "How much the seeds matter: the RMS difference of predictions, in label units")
    scores: dict[int, _Scores] = {}
    for size in sizes:
        averages = [fit_ensemble(experiment, split, size, method, Ensemble(), workers) for split in pool.splits]
        joined = {
            name: [
                fit_ensemble(experiment, split, size, method, Ensemble("concatenate", pca), workers)
                for split in pool.splits
            ]
            for name, pca in _CONCATENATIONS.items()
        }
        own = scores[size] = _score(pool, averages, joined)
        first.rows.append({"size": f"2 x {size}"} | _cells(own, _MEMBER_ROWS, ("pearson",)))
        dimensions = {f"{name} size": fits[0].components for name, fits in joined.items()}
        third.rows.append(dimensions | _cells(own, tuple(joined), _METRICS))
        if len(averages[0].members) > 1:
            seeds.rows.append({"size": f"2 x {size}"} | _seed_differences(pool, averages))

    second = Table("table2", "Table II. Each method at the size that is best on devel")
    for name in (*_MEMBER_ROWS, "first member", *_CONCATENATIONS):
        row: dict[str, Cell] = {"method": name}
        for metric in _METRICS:
            best = max(sizes, key=lambda size: scores[size][name, metric, "devel"].rank)
            row |= {f"{metric} {part}": scores[best][name, metric, part] for part in PARTS}
            row[f"{metric} size"] = f"2 x {best}"
        second.rows.append(row)

    for title, names in (("Members and their average", _MEMBER_ROWS), ("PCA", ("best member", *_CONCATENATIONS))):
        page.heading(f"Figure. {title}")
        panels = {
            p: {name: [scores[size][name, "pearson", p].value for size in sizes] for name in names} for p in PARTS
        }
        add_curves(page, sizes, panels, "Pearson")
    page.heading("Figure. Dimensions")
    kept = {name: [int(str(row[f"{name} size"])) for row in third.rows] for name in ("PCA 95", "PCA 99")}
    add_curves(page, sizes, {"": kept}, "dimensions kept")
    return [table for table in (first, second, third, seeds) if table.rows]


def _score(pool: Pool, averages: list[Fit], joined: dict[str, list[Fit]]) -> _Scores:
    scores: _Scores = {}
    count = len(averages[0].members)
    members = {p: [pool.outputs([[fit.members[at]] for fit in averages], p) for at in range(count)] for p in PARTS}
    wholes = {"prediction average": averages} | joined
    for metric in _METRICS:
        order = np.argsort([pool.estimate([one], "devel", metric).rank for one in members["devel"]])
        for part in PARTS:
            ways: dict[str, list[Floats]] = {
                "best member": [members[part][order[-1]]],
                "worst member": [members[part][order[0]]],
                "first member": members[part][:1],
                "average member": members[part],
            }
            ways |= {name: [pool.outputs([[fit] for fit in fits], part)] for name, fits in wholes.items()}
            scores |= {(name, metric, part): pool.estimate(outputs, part, metric) for name, outputs in ways.items()}
    return scores


def _cells(scores: _Scores, names: tuple[str, ...], metrics: tuple[str, ...]) -> dict[str, Cell]:
    return {
        " ".join([name, metric, part] if len(metrics) > 1 else [name, part]): scores[name, metric, part]
        for name in names
        for metric in metrics
        for part in PARTS
    }


def _seed_differences(pool: Pool, averages: list[Fit]) -> dict[str, Cell]:
    """Between two members, and between two ensembles that share no seed, on the devel clips."""
    count = len(averages[0].members)
    values = np.stack([np.concatenate([fit.members[at].devel[:, 0] for fit in averages]) for at in range(count)])
    values = values / (values.std(axis=1).mean() or 1) * pool.labels("devel").std()
    rng, half = np.random.default_rng(0), count // 2
    draws = [rng.permutation(values) for _ in range(_SEED_DRAWS)]
    singles = float(np.sqrt(np.mean([(a - b) ** 2 for a, b in combinations(values, 2)])))
    halves = float(np.sqrt(np.mean([(d[:half].mean(axis=0) - d[half : 2 * half].mean(axis=0)) ** 2 for d in draws])))
    return {
        "two members": singles,
        f"two ensembles of {half}": halves,
        "ratio": halves / singles if singles else np.nan,
    }
