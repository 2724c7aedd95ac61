"""How good predictions are."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from monitor.model.model import Task
from monitor.units import Floats, Ints

HEADLINE = {"regression": "spearman", "classification": "uar", "detection": "auc"}


def _ranks(values: Floats) -> Floats:
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[place], float)


def pearson(labels: Floats, values: Floats) -> float:
    """NaN where either side is constant."""
    if len(labels) < 2 or np.ptp(labels) == 0 or np.ptp(values) == 0:
        return np.nan
    return float(np.corrcoef(labels, values)[0, 1])


def spearman(labels: Floats, values: Floats) -> float:
    return pearson(_ranks(labels), _ranks(values))


def auc(labels: Floats, confidences: Floats) -> float:
    """The area under the ROC curve, for labels of 0 and 1."""
    positives, negatives = int(labels.sum()), int((labels == 0).sum())
    if not positives or not negatives:
        return np.nan
    return float((_ranks(confidences)[labels == 1].mean() - (positives + 1) / 2) / negatives)


def uar(labels: Floats, decided: Ints) -> float:
    """Unweighted average recall, over the classes that occur."""
    recalls = [np.mean(decided[labels == one] == one) for one in np.unique(labels)]
    return float(np.mean(recalls)) if recalls else np.nan


def rmse(labels: Floats, values: Floats | float) -> float:
    return float(np.sqrt(np.mean((labels - values) ** 2)))


def decisions(task: Task, outputs: Floats) -> Ints:
    """Class numbers from fused outputs."""
    return outputs.argmax(axis=1) if task == "classification" else (outputs[:, 0] > 0.5).astype(int)


def score(metric: str, task: Task, labels: Floats, outputs: Floats) -> float:
    """One metric, by name, of fused (clips, outputs)."""
    if metric == "uar":
        return uar(labels, decisions(task, outputs))
    return {"spearman": spearman, "pearson": pearson, "auc": auc}[metric](labels, outputs[:, -1])


def measure(task: Task, labels: Floats, outputs: Floats) -> dict[str, float]:
    """The task's metrics, over the clips that have a label."""
    known = ~np.isnan(labels)
    names = ("spearman", "pearson") if task == "regression" else ("uar", "auc")[: 1 + (outputs.shape[1] <= 2)]
    return {name: score(name, task, labels[known], outputs[known]) for name in names}


def confusion(labels: Floats, decided: Ints, count: int) -> Ints:
    """(true, predicted) counts."""
    return np.bincount(labels.astype(int) * count + decided, minlength=count * count).reshape(count, count)


def interval(metric: Callable[[Ints], float], speakers: NDArray[np.str_], resamples: int) -> tuple[float, float]:
    """A 95% bootstrap interval of `metric(rows)`, over speakers if there are at least two, else over clips."""
    names = np.unique(speakers)
    members = [np.flatnonzero(speakers == name) for name in names]
    rng = np.random.default_rng(0)

    def draw() -> Ints:
        if len(names) < 2:
            return rng.integers(len(speakers), size=len(speakers))
        return np.concatenate([members[at] for at in rng.integers(len(names), size=len(names))])

    values = np.array([metric(draw()) for _ in range(resamples if len(speakers) else 0)])
    if np.isnan(values).all():
        return np.nan, np.nan
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return float(low), float(high)
