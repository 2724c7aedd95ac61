"""Whether held-out predictions follow the state of a speaker, and not chance or who is speaking."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from monitor.units import Floats, Ints
from training.corpus.corpus import Voices
from training.fitting.contrasts import centred
from training.fitting.metrics import pearson

_Z = 2.33  # one-sided p of 0.01
# With inferred speakers the count of independent ratings is an estimate, so more is asked. This and the next were
# chosen on made-up ratings of the training share's actors. `python -m benchmarks.evidence choose` varies it.
INFERRED_Z = 3.3
_OF_NEIGHBOURS = 0.6  # the least share of what the nearest voice's label predicts, where folds may share a speaker
_ENOUGH_SPEAKERS = 20  # with several ratings, for the test within speakers, even if most have only one
_MOST_POINTS = 2000


@dataclass(frozen=True, eq=False)
class HeldOutClips:
    """Predictions by models that had not seen these clips, and whose settings these clips had not chosen.

    `targets` are on the model's scale. Where the `speakers` are inferred, `voices` describes each clip.
    """

    raw: Floats
    targets: Floats
    speakers: NDArray[np.str_]
    seconds: Floats
    folds: Ints
    visits: NDArray[np.str_] | None = None
    voices: Voices | None = None
    folds_are_disjoint: bool = True
    limits: tuple[float, float] = (-np.inf, np.inf)  # of the model's values

    @property
    def speaker_numbers(self) -> Ints:
        return np.unique(self.speakers, return_inverse=True)[1]

    @property
    def ratings(self) -> Ints:
        """A number for each: one speaker's clips of one visit or, without visits, with one label."""
        occasions = self.targets if self.visits is None else np.unique(self.visits, return_inverse=True)[1]
        return np.ravel(np.unique(np.stack([self.speaker_numbers, occasions]), axis=1, return_inverse=True)[1])


def doubt(clips: HeldOutClips, inferred_z: float = INFERRED_Z) -> str | None:
    """Why these predictions earn no gauge, if they do not."""
    speaker, ratings = clips.speaker_numbers, int(clips.ratings.max()) + 1
    labels, values = (centred(one, speaker) for one in (clips.targets, clips.raw))
    if clips.voices is not None:
        independent, of_neighbours = _dependence(labels, clips.voices.points, clips.folds)
        could_leak = not clips.folds_are_disjoint and pearson(labels, values) < _OF_NEIGHBOURS * of_neighbours
        sex = centred(_squashed(clips.voices.maleness), speaker)  # a group of like voices may hold men and women
        if _z(_without(labels, sex), _without(values, sex), independent) < inferred_z or could_leak:
            return "without speaker ids, its skill could come from chance or from who is speaking; add a speaker column"
    elif not speaker.any():
        if _z(labels, values, len(labels) if clips.visits is None else ratings) < _Z:
            return "its correlation with the ratings could be chance"
    elif _has_repeats(labels, speaker):
        if _z(labels, values, ratings - speaker.max()) < _Z:
            return "it does not follow the changes within a speaker, beyond chance"
    elif _z(clips.targets, clips.raw, speaker.max() + 1) < _Z:
        return "each speaker has one rating, and with so few speakers its correlation could be chance"
    return None


def _has_repeats(centred_labels: Floats, speaker: Ints) -> bool:
    varies = np.bincount(speaker, np.abs(centred_labels) > 1e-9) > 0
    return bool(varies.mean() >= 0.5 or varies.sum() >= _ENOUGH_SPEAKERS)


def _squashed(scores: Floats) -> Floats:
    """Near -1 and 1 for the two heaps of these scores, so that little is left of what varies within each."""
    return np.asarray(np.tanh(2 * (scores - scores.mean()) / (scores.std() + 1e-12)))


def _without(values: Floats, cause: Floats) -> Floats:
    return np.asarray(values - cause * (values @ cause) / (cause @ cause + 1e-12))


def _z(labels: Floats, values: Floats, independent: float) -> float:
    correlation = np.nan_to_num(pearson(labels, values)).clip(-0.9999, 0.9999)
    return float(np.arctanh(correlation) * np.sqrt(max(0, independent - 3)))


def _dependence(labels: Floats, voices: Floats, folds: Ints) -> tuple[float, float]:
    """How many independent ratings these are worth, and the correlation of a label with its nearest voice's.

    The correlations with ever less similar voices add up to about the number of clips that share one rating.
    """
    independent, nearest = 0.0, []
    for fold in np.unique(folds):
        rows = np.random.default_rng(0).permutation(np.flatnonzero(folds == fold))[:_MOST_POINTS]
        own, likeness = labels[rows], voices[rows] @ voices[rows].T
        if len(rows) > 1 and own.any():
            np.fill_diagonal(likeness, -np.inf)
            neighbours = np.argsort(-likeness, axis=1)[:, : max(1, len(rows) // 4)]
            summed = np.cumsum(own @ own[neighbours]) / (own @ own)
            independent += len(rows) / (1 + max(0.0, summed.max()))
            nearest.append(summed[0])
    return independent, float(np.mean(nearest)) if nearest else 0.0
