"""A one-layer network for the gate, returned as plain arrays."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from monitor.units import Arrays, Floats, Mask

_MEMBERS, _UNITS = 3, 24  # small networks, averaged: they disagree on strange sounds, and so stay unsure
_PENALTY = 0.03
_EPOCHS = 12


def fit_network(rows: Floats, is_positive: Mask) -> Arrays:
    mean, deviation = rows.mean(axis=0), rows.std(axis=0) + 1e-6
    standard = ((rows - mean) / deviation).astype(np.float32)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is the point
        members = [
            MLPClassifier((_UNITS,), alpha=_PENALTY, batch_size=512, max_iter=_EPOCHS, random_state=seed).fit(
                standard, is_positive
            )
            for seed in range(_MEMBERS)
        ]
    hidden = np.hstack([member.coefs_[0] for member in members]).astype(np.float64) / deviation[:, None]
    hidden[deviation < 1e-5] = 0
    return {
        "hidden": hidden,
        "hidden_bias": np.concatenate([member.intercepts_[0] for member in members]) - mean @ hidden,
        "output": np.concatenate([member.coefs_[1][:, 0] for member in members]).astype(float) / _MEMBERS,
        "output_bias": np.mean([member.intercepts_[1][0] for member in members], dtype=float).reshape(()),
    }
