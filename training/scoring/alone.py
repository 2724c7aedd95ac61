"""What can be predicted without hearing anything: from the mean, the time of day, or a grouping such as sex."""

import numpy as np

from monitor.units import Floats, Ints
from training.corpus.corpus import Corpus

_FOLDS = 10
_PENALTY = 1.0  # as one clip's worth of "no effect"
_MOST_LEVELS = 200  # of a grouping; rarer ones count as unknown


def predictions_alone(corpus: Corpus, rows: Ints) -> dict[str, Floats]:
    """Each clip's from the labels of other speakers among `rows`, so that one without skill is near 0, or below."""
    designs = {"mean": np.zeros((len(rows), 0))}
    if np.isfinite(hours := corpus.hours[rows]).any():
        angles = np.outer(hours * np.pi / 12, [1, 2])  # a daily rhythm, and a dip after lunch
        designs["time_of_day"] = np.nan_to_num(np.hstack([np.cos(angles), np.sin(angles)]))
    for name, column in corpus.groups.items():
        levels, counts = np.unique(column[rows], return_counts=True)
        designs[name] = (column[rows, None] == levels[np.argsort(-counts)[:_MOST_LEVELS]]).astype(float)
    speaker = np.unique(corpus.speakers[rows], return_inverse=True)[1]
    folds = (speaker if speaker.any() else np.arange(len(rows))) % _FOLDS
    return {name: _cross_validated(design, corpus.labels[rows], folds) for name, design in designs.items()}


def _cross_validated(design: Floats, labels: Floats, folds: Ints) -> Floats:
    """The level is the mean of all: that of the other folds would run against each fold's own."""
    found = np.full(len(labels), labels.mean())
    for fold in np.unique(folds) if folds.any() else ():
        x, y = design[folds != fold], labels[folds != fold]
        centre = x.mean(axis=0)
        normal = (x - centre).T @ (x - centre) + _PENALTY * np.eye(len(centre))
        found[folds == fold] += (design[folds == fold] - centre) @ np.linalg.solve(normal, (x - centre).T @ y)
    return found
