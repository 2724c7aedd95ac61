"""How good predictions are. Each metric takes (draws, clips) weights, so that a bootstrap is one call."""

from collections.abc import Callable

import numpy as np

from monitor.model.band import Band
from monitor.model.model import Task
from monitor.units import Floats, Ints

HEADLINE = {"regression": "spearman", "classification": "uar", "detection": "auc"}
CORRELATIONS = ("spearman", "pearson")
ERRORS = ("mae", "rmse", "ccc")  # these need predictions on the labels' scale
_CONSTANT = 1e-10  # a variance under this share of the mean square is rounding


def _mean(values: Floats, weights: Floats) -> Floats:
    total = weights @ values if values.ndim == 1 else np.einsum("dc,dc->d", weights, values)
    return np.asarray(total / weights.sum(axis=1))


def _ranks(values: Floats, weights: Floats) -> Floats:
    """(draws, clips), where each clip occurs as often as its weight. Ties share their mean rank."""
    order = np.argsort(values)
    _, first, place = np.unique(values[order], return_index=True, return_inverse=True)
    counts = np.add.reduceat(weights[:, order], first, axis=1)
    return np.asarray((counts.cumsum(axis=1) - (counts - 1) / 2)[:, place[np.argsort(order)]])


def _moments(labels: Floats, values: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Both variances, which are 0 for what is constant, and the covariance."""
    x, y = labels - labels.flat[0], values - values.flat[0]
    mean_x, mean_y, square_x, square_y = (_mean(one, weights) for one in (x, y, x * x, y * y))
    var_x, var_y = square_x - mean_x**2, square_y - mean_y**2
    var_x, var_y = var_x * (var_x > _CONSTANT * square_x), var_y * (var_y > _CONSTANT * square_y)
    return var_x, var_y, _mean(x * y, weights) - mean_x * mean_y


def _pearson(labels: Floats, values: Floats, weights: Floats) -> Floats:
    var_x, var_y, covariance = _moments(labels, values, weights)
    return np.where(var_x * var_y > 0, covariance / np.sqrt(var_x * var_y), np.nan).clip(-1, 1)


def _concordance(labels: Floats, values: Floats, weights: Floats) -> Floats:
    """Lin's: 1 only if the values equal the labels, and not merely follow them."""
    var_x, var_y, covariance = _moments(labels, values, weights)
    return np.asarray(2 * covariance / (var_x + var_y + _mean(labels - values, weights) ** 2))


def _auc(labels: Floats, confidences: Floats, weights: Floats) -> Floats:
    positives, negatives = weights @ (labels == 1), weights @ (labels == 0)
    above = _mean(_ranks(confidences, weights), weights * (labels == 1)) - (positives + 1) / 2
    return np.where(negatives > 0, above / negatives, np.nan)


def _uar(labels: Floats, decided: Floats, weights: Floats) -> Floats:
    """Unweighted average recall, over the classes that occur."""
    is_class = (labels[:, None] == np.unique(labels)).astype(float)
    recalls = weights @ (is_class * (decided == labels)[:, None]) / (weights @ is_class)
    return np.asarray(np.nanmean(recalls, axis=1))


_METRICS: dict[str, Callable[[Floats, Floats, Floats], Floats]] = {
    "spearman": lambda labels, values, weights: _pearson(_ranks(labels, weights), _ranks(values, weights), weights),
    "pearson": _pearson,
    "mae": lambda labels, values, weights: _mean(np.abs(labels - values), weights),
    "rmse": lambda labels, values, weights: np.sqrt(_mean((labels - values) ** 2, weights)),
    "ccc": _concordance,
    "auc": _auc,
    "uar": _uar,
}


def weighted(metric: str, labels: Floats, values: Floats, weights: Floats) -> Floats:
    """(draws,), with NaN where the metric is not defined."""
    if not len(labels):
        return np.full(len(weights), np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        return _METRICS[metric](np.asarray(labels, float), np.asarray(values, float), weights)


def plain(metric: str, labels: Floats, values: Floats) -> float:
    return float(weighted(metric, labels, values, np.ones((1, len(labels))))[0])


def pearson(labels: Floats, values: Floats) -> float:
    return plain("pearson", labels, values)


def spearman(labels: Floats, values: Floats) -> float:
    return plain("spearman", labels, values)


def decisions(task: Task, outputs: Floats) -> Ints:
    """Class numbers from fused outputs."""
    return outputs.argmax(axis=1) if task == "classification" else (outputs[:, 0] > 0.5).astype(int)


def values_for(metric: str, task: Task, outputs: Floats) -> Floats:
    """What a metric takes of fused (clips, outputs)."""
    return decisions(task, outputs).astype(float) if metric == "uar" else outputs[:, -1]


def names_for(task: Task, outputs: Floats) -> tuple[str, ...]:
    return CORRELATIONS if task == "regression" else ("uar", "auc") if outputs.shape[1] <= 2 else ("uar",)


def measure(task: Task, labels: Floats, outputs: Floats) -> dict[str, float]:
    """The metrics that need no scale, over the clips that have a label."""
    known = ~np.isnan(labels)
    return {
        name: plain(name, labels[known], values_for(name, task, outputs[known])) for name in names_for(task, outputs)
    }


def confusion(labels: Floats, decided: Ints, count: int) -> Ints:
    """(true, predicted) counts."""
    return np.bincount(labels.astype(int) * count + decided, minlength=count * count).reshape(count, count)


def coverage(band: Band, labels: Floats, values: Floats, seconds: Floats) -> float:
    """The share of labels that lie within the band of their value."""
    return float(np.mean(np.abs(labels - values) <= [band.half_width(own) for own in seconds]))
