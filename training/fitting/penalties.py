"""The ways in which features move while the state does not, and the penalty that keeps weights out of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from monitor.units import Floats, Ints, Mask
from training.features.block import Values
from training.fitting.contrasts import centred
from training.settings import Augment

_PENALTY_SIZE = 512  # the penalties are stated for blocks of this many features, and scale from there
_CHUNK_CLIPS = 256


@dataclass(frozen=True, eq=False)
class Grouping:
    """Numbers for each clip. `groups` join one speaker's like clips, and `days` are -1 where they do not count.

    `is_usual` marks speech in no particular state.
    """

    origins: Ints
    speakers: Ints
    groups: Ints
    days: Ints
    is_usual: Mask

    def __getitem__(self, rows: Ints) -> Grouping:
        return Grouping(*(column[rows] for column in vars(self).values()))


def nuisances(values: Values, scale: Floats, grouping: Grouping) -> dict[str, Callable[[], Floats]]:
    """For each penalty of a recipe, a covariance, computed on demand."""
    means, versions, groups = values.means() / scale, values.versions, grouping.groups[values.has_copies]
    copied_means, count = means[values.has_copies], max(1, versions.shape[0] * versions.shape[1])

    def moves(rows: Ints) -> Floats:
        return np.asarray(versions[rows] / scale - copied_means[rows, None])

    def between_copies() -> Floats:
        total = np.zeros((len(scale), len(scale)), np.float32)
        for chunk in np.array_split(np.arange(len(versions)), max(1, -(-len(versions) // _CHUNK_CLIPS))):
            flat = moves(chunk).reshape(-1, len(scale))
            total += flat.T @ flat
        return np.asarray(total / count)

    def between_rooms() -> Floats:
        """What a room does to all of a speaker's clips alike is what a long window cannot average away."""
        members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
        each = [moves(rows).sum(axis=0) / np.float32(np.sqrt(len(rows))) for rows in members]
        shifts = np.concatenate([means[:0], *each])
        return np.asarray(shifts.T @ shifts / count)

    on_days = grouping.days >= 0
    return {
        "clip_penalty": between_copies,
        "speaker_penalty": between_rooms,
        "day_penalty": lambda: _spread(means, on_days, grouping.days, grouping.speakers),
        "content_penalty": lambda: _spread(means, on_days, np.arange(len(means)), grouping.days),
        "voice_penalty": lambda: _spread(means, grouping.is_usual, grouping.speakers, grouping.origins),
    }


def penalty_of(covariances: Mapping[str, Callable[[], Floats]], augment: Augment) -> Floats:
    """The matrix of the penalty on the weights, the plain one of the regressor included."""
    penalty = np.float32(augment.clip_penalty) * covariances["clip_penalty"]()
    for name, covariance in covariances.items():
        if name != "clip_penalty" and (weight := getattr(augment, name)):
            penalty += np.float32(weight) * covariance()
    penalty *= _PENALTY_SIZE / len(penalty)
    penalty[np.diag_indices_from(penalty)] += 1
    return np.asarray(penalty)


def _spread(values: Floats, chosen: Mask, units: Ints, within: Ints) -> Floats:
    """The covariance of the means of `units`, such as days, `within` what holds several, such as a speaker."""
    names, first = np.unique(units[chosen], return_index=True)
    means = np.array([values[chosen & (units == name)].mean(axis=0) for name in names]).reshape(-1, values.shape[1])
    owners = within[chosen][first]
    offsets = centred(means, owners)
    return np.asarray(offsets.T @ offsets / max(1, len(names) - len(np.unique(owners))), np.float32)
