"""Which clips fit, which choose and which score."""

from dataclasses import dataclass

import numpy as np

from monitor.errors import SleepgaugeError
from monitor.units import Ints, Mask
from training.corpus.corpus import Corpus
from training.recipe import Splitting

MAX_TRAINING_CLIPS = 25_000  # the Gram matrix of so many takes 7.5 GB
_MIN_TRAINING_CLIPS = 6
_DEVEL_PARTS = 3  # without a devel partition, a third of the training speakers choose the settings
_STRETCHES = 5


@dataclass(frozen=True, eq=False)
class Split:
    """Codebooks and encoders learn from `basis`. Settings are chosen by fitting `train` and scoring `devel`.
    The last fit, on `train` or on both, predicts `test`. `unlabelled` clips show how people vary from day to day."""

    basis: Ints
    train: Ints
    devel: Ints
    test: Ints
    unlabelled: Ints


@dataclass(frozen=True)
class Plan:
    """`final` gives the model. `folds`, if any, give held-out predictions; otherwise `final.devel` does."""

    final: Split
    folds: list[Split]
    method: str


def plan_splits(corpus: Corpus, usable: Mask, settings: Splitting, days: Mask, *, chooses: bool) -> Plan:
    """`chooses` says whether there is any setting to choose, and so a need for devel clips in each fold.

    `days` marks the unlabelled clips to learn from. They too are kept from any fit that their speaker scores.
    """
    known = usable & ~np.isnan(corpus.labels)
    rows, others = np.flatnonzero(known), np.flatnonzero(usable & ~known)
    partitions = corpus.partitions
    unlabelled = np.flatnonzero(usable & days)
    if settings.by == "partitions" and any(partitions[rows]):
        train, devel = (np.flatnonzero(known & (partitions == name)) for name in ("train", "devel"))
        rows = np.union1d(train, devel)
        others, unlabelled = np.setdiff1d(np.flatnonzero(usable), rows), unlabelled[partitions[unlabelled] == "train"]
        if len(devel):
            _check(corpus, train, len(rows))
            return Plan(
                Split(np.union1d(train, unlabelled), train, devel, others, unlabelled), [], "the devel partition"
            )
    _check(corpus, rows, len(rows))

    def split(fitted: Ints, test: Ints, unlabelled: Ints) -> Split:
        chooser = _folds(corpus, fitted, _DEVEL_PARTS)[0] == 0 if chooses else np.zeros(len(fitted), bool)
        return Split(np.union1d(fitted, unlabelled), fitted[~chooser], fitted[chooser], test, unlabelled)

    fold_of, method = _folds(corpus, rows, settings.folds)
    numbers = np.unique(fold_of)
    homes = dict(zip(corpus.speakers[rows], fold_of, strict=True))
    strangers = sorted(set(corpus.speakers[unlabelled]) - set(homes))
    homes |= {name: numbers[at % len(numbers)] for at, name in enumerate(strangers)}
    home = np.array([homes[name] for name in corpus.speakers[unlabelled]])
    folds = [split(rows[fold_of != fold], rows[fold_of == fold], unlabelled[home != fold]) for fold in numbers]
    return Plan(split(rows, others, unlabelled), folds, f"{len(folds)} folds of {method}")


def _folds(corpus: Corpus, rows: Ints, count: int) -> tuple[Ints, str]:
    names, group = np.unique(corpus.speakers[rows], return_inverse=True)
    if len(names) > 1:
        return group % count, "speakers"
    # Files that are neighbours by name tend to share a speaker or a session, and namesakes a sentence.
    stems = [corpus.clips[row].path.stem for row in rows]
    names, group = np.unique(stems, return_inverse=True)
    if len(names) < 2:
        names, group = np.unique([corpus.names[row] for row in rows], return_inverse=True)
    method = "neighbouring files (not known to be speaker-disjoint: add a speaker column)"
    return group * min(count, _STRETCHES, len(names)) // len(names), method


def _check(corpus: Corpus, train: Ints, total: int) -> None:
    if len(train) < _MIN_TRAINING_CLIPS or np.ptp(corpus.labels[train]) == 0:
        raise SleepgaugeError(
            f"There are {len(train)} labelled training clips. "
            f"Training needs at least {_MIN_TRAINING_CLIPS}, with more than one label."
        )
    if total > MAX_TRAINING_CLIPS:
        raise SleepgaugeError(f"There are {total} training clips. Use at most {MAX_TRAINING_CLIPS}.")
