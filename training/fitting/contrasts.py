"""Which differences between clips a regression learns from, and how much each counts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from monitor.units import Floats, Ints, Mask
from training.settings import Labels


def centred(values: Floats, groups: NDArray[Any]) -> Floats:
    """Less the mean of each row's group."""
    numbers, counts = np.unique(groups, return_inverse=True, return_counts=True)[1:]
    found, order, stops = values.copy(), np.argsort(numbers, kind="stable"), counts.cumsum()
    for rows in np.split(order, stops)[:-1]:
        found[rows] -= values[rows].mean(axis=0)
    return found


@dataclass(frozen=True, eq=False)
class Contrasts:
    """The rows of the fit: each is one of the `clips`, with `groups` less the mean of its group.

    `weights` have a mean of one.
    """

    clips: Ints
    groups: Ints | None
    weights: Floats

    def of(self, values: Floats) -> Floats:
        return values if self.groups is None else centred(values[self.clips], self.groups)


def plan_contrasts(labels: Floats, speakers: Ints, origins: Ints, settings: Labels) -> Contrasts:
    """The arguments are columns for the fitted clips. A speaker has a number of their own in each corpus."""
    sets: list[tuple[Mask, float]] = [(np.ones(len(labels), bool), 1.0)]
    if settings.focus_weight:
        sets.append((labels >= settings.focus_from, settings.focus_weight))
    shares = np.array(settings.weights) if settings.weights else np.bincount(origins)
    clips = [np.flatnonzero(chosen) for chosen, _ in sets]
    weights = np.concatenate(
        [
            weight * shares[origins[own]] / np.bincount(origins[own])[origins[own]]
            for own, (_, weight) in zip(clips, sets, strict=True)
        ]
    )
    groups = np.concatenate([len(sets) * speakers[own] + at for at, own in enumerate(clips)])
    return Contrasts(np.concatenate(clips), groups if settings.within_speaker else None, weights / weights.mean())
