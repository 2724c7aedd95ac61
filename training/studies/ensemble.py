"""Vetráb and Gosztolya's Tables I to III and their figures."""

from itertools import combinations

import numpy as np

from monitor.errors import SleepgaugeError
from monitor.outputs.page import Page
from training.fitting.experiment import Fit
from training.kinds.bags import fit_ensemble
from training.reports.figures import add_curves
from training.scoring.estimate import Estimate
from training.settings import Ensemble
from training.studies.comparison import Systems
from training.studies.pool import PARTS, Pool
from training.studies.table import Cell, Table

_METRICS = ("pearson", "spearman")
_CONCATENATIONS = {"concatenated": 0.0, "PCA 95": 0.95, "PCA 99": 0.99}
_MEMBER_ROWS = ("best member", "worst member", "average member", "prediction average")
_METHODS = (*_MEMBER_ROWS, "first member", *_CONCATENATIONS)
_COMPARED = ("prediction average", "first member", *_CONCATENATIONS)
_SEED_DRAWS = 50
_SEEDS_NOTE = (
    "The ratio is about one over the root of the ensembles' size, as for any mean of independent members. "
    "What is particular to a corpus is how far two members differ."
)

# A way of predicting is scored as the mean of one or more runs. A run has a fit for each split.
type _Way = list[list[Fit]]
type _Ways = dict[tuple[str, str], _Way]  # by method, and by the metric that it was chosen with


def study_ensemble(pool: Pool, sizes: tuple[int, ...], page: Page) -> tuple[list[Table], Systems]:
    sizes = _possible(pool, sizes)
    first = Table("table1", "Table I. Members and their average (Pearson)")
    third = Table("table3", "Table III. Concatenated bags and PCA")
    seeds = Table(
        "seeds", "How much the seeds matter: the RMS difference of predictions, in label units", note=_SEEDS_NOTE
    )
    ways = {size: _fit_ways(pool, size) for size in sizes}
    for size, own in ways.items():
        first.rows.append({"size": f"2 x {size}"} | _cells(pool, own, _MEMBER_ROWS, ("pearson",)))
        dimensions = {f"{name} size": own[name, "pearson"][0][0].components for name in _CONCATENATIONS}
        third.rows.append(dimensions | _cells(pool, own, tuple(_CONCATENATIONS), _METRICS))
        if len(members := own["average member", "pearson"]) > 1:
            seeds.rows.append({"size": f"2 x {size}"} | _seed_differences(pool, members))

    second, systems = Table("table2", "Table II. Each method at the size that is best on devel"), {}
    for name in _METHODS:
        row: dict[str, Cell] = {"method": name}
        for metric in _METRICS:
            best, way = _best_size(pool, {size: own[name, metric] for size, own in ways.items()}, metric)
            row |= {f"{metric} {part}": _score(pool, way, part, metric) for part in PARTS}
            row[f"{metric} size"] = "2 x " + ", ".join(map(str, sorted(set(best))))
        second.rows.append(row)
        systems[name] = pool, [[fit] for fit in way[0]]

    for title, names in (("Members and their average", _MEMBER_ROWS), ("PCA", ("best member", *_CONCATENATIONS))):
        page.heading(f"Figure. {title}")
        panels = {
            part: {
                name: [_score(pool, ways[size][name, "pearson"], part, "pearson").value for size in sizes]
                for name in names
            }
            for part in PARTS
        }
        add_curves(page, sizes, panels, "Pearson")
    page.heading("Figure. Dimensions")
    kept = {name: [int(str(row[f"{name} size"])) for row in third.rows] for name in ("PCA 95", "PCA 99")}
    add_curves(page, sizes, {"": kept}, "dimensions kept")
    return [table for table in (first, second, third, seeds) if table.rows], {name: systems[name] for name in _COMPARED}


def _possible(pool: Pool, sizes: tuple[int, ...]) -> tuple[int, ...]:
    experiment = pool.experiment
    room = min(int(experiment.frames.totals[split.basis].sum()) for split in pool.splits)
    room = min(room, experiment.recipe.codebook.sample_frames)
    if skipped := [str(size) for size in sizes if size > room]:
        experiment.workers.say(f"Left out, as there are only {room} training frames: sizes {', '.join(skipped)}.")
    sizes = tuple(sorted({size for size in sizes if size <= room}))
    if not sizes or sizes[0] < experiment.recipe.codebook.assignments:
        raise SleepgaugeError(f"Choose study.sizes between codebook.assignments and {room}.")
    return sizes


def _fit_ways(pool: Pool, size: int) -> _Ways:
    experiment = pool.experiment

    def run(ensemble: Ensemble) -> list[Fit]:
        method = experiment.recipe.codebook.methods[0]
        return [fit_ensemble(experiment, split, size, method, ensemble, experiment.workers) for split in pool.splits]

    averages = run(Ensemble())
    members = [list(own) for own in zip(*(fit.members for fit in averages), strict=True)]
    common = {"prediction average": [averages], "average member": members, "first member": members[:1]}
    common |= {name: [run(Ensemble("concatenate", pca))] for name, pca in _CONCATENATIONS.items()}
    ways: _Ways = {}
    for metric in _METRICS:
        order = np.argsort([pool.devel_scores(member, metric) for member in members], axis=0)
        worst, best = ([[members[at][split] for split, at in enumerate(order[end])]] for end in (0, -1))
        ways |= {(name, metric): way for name, way in (common | {"best member": best, "worst member": worst}).items()}
    return ways


def _best_size(pool: Pool, ways: dict[int, _Way], metric: str) -> tuple[list[int], _Way]:
    """Each split chooses by its own devel: another's holds speakers that this one tests."""
    sizes = list(ways)
    scores = [np.mean([pool.devel_scores(run, metric) for run in way], axis=0) for way in ways.values()]
    best = [sizes[at] for at in np.argmax(scores, axis=0)]
    return best, [[ways[size][run][split] for split, size in enumerate(best)] for run in range(len(ways[sizes[0]]))]


def _score(pool: Pool, way: _Way, part: str, metric: str) -> Estimate:
    return pool.estimate([pool.outputs([[fit] for fit in run], part) for run in way], part, metric)


def _cells(pool: Pool, ways: _Ways, names: tuple[str, ...], metrics: tuple[str, ...]) -> dict[str, Cell]:
    return {
        " ".join([name, metric, part] if len(metrics) > 1 else [name, part]): _score(
            pool, ways[name, metric], part, metric
        )
        for name in names
        for metric in metrics
        for part in PARTS
    }


def _seed_differences(pool: Pool, members: _Way) -> dict[str, Cell]:
    """Between two members, and between two ensembles that share no seed, on the devel clips."""
    values = np.stack([pool.joined([fit.devel[:, 0] for fit in member], "devel") for member in members])
    values = values / (values.std(axis=1).mean() or 1) * pool.labels("devel").std()
    rng, half = np.random.default_rng(0), len(members) // 2
    draws = [rng.permutation(values) for _ in range(_SEED_DRAWS)]
    singles = float(np.sqrt(np.mean([(a - b) ** 2 for a, b in combinations(values, 2)])))
    halves = float(np.sqrt(np.mean([(d[:half].mean(axis=0) - d[half : 2 * half].mean(axis=0)) ** 2 for d in draws])))
    return {
        "two members": singles,
        f"two ensembles of {half}": halves,
        "ratio": halves / singles if singles else np.nan,
    }
