"""Which clips fit, which choose and which score."""

from dataclasses import dataclass, replace

import numpy as np

from monitor.errors import SleepgaugeError
from monitor.units import Ints, Mask
from training.corpus.corpus import Corpus
from training.settings import Splitting

MAX_TRAINING_CLIPS = 25_000  # the Gram matrix of so many takes 7.5 GB
_MIN_TRAINING_CLIPS = 6
_DEVEL_PARTS = 3  # without a devel partition, a third of the training speakers choose the settings
_STRETCHES = 5
_CHECKS = 3  # folds within the partitions; each costs a regression, and no features
_VOICE_FOLDS = 3  # the fewer, the fewer speakers lie in two
_UNSURE = "(not known to be speaker-disjoint: add a speaker column)"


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
    """`final` gives the model, and the `folds` predictions for clips that neither fitted nor chose anything.

    `on_partitions`, the folds lie within train and devel and keep the basis of `final`. Only a regression has them
    there, since only its model makes claims. `are_disjoint` is false where a speaker may be in several folds.
    """

    final: Split
    folds: list[Split]
    method: str
    on_partitions: bool = False
    are_disjoint: bool = True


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
            final = Split(np.union1d(train, unlabelled), train, devel, others, unlabelled)
            return _on_partitions(corpus, final, chooses=chooses)
    _check(corpus, rows, len(rows))
    fold_of, method = _folds(corpus, rows, settings.folds)
    folds = _cross_validation(corpus, rows, fold_of, unlabelled, chooses=chooses)
    final = _split(rows, _chooser(corpus, rows, chooses=chooses), others, unlabelled)
    return Plan(final, folds, f"{len(folds)} folds of {method}", are_disjoint=_has_speaker_ids(corpus, rows))


def _on_partitions(corpus: Corpus, final: Split, *, chooses: bool) -> Plan:
    rows, folds, method = np.union1d(final.train, final.devel), [], ""
    if corpus.task == "regression" and _has_speaker_ids(corpus, rows):
        folds = _cross_validation(corpus, rows, _folds(corpus, rows, _CHECKS)[0], final.unlabelled, chooses=chooses)
        method = f"{len(folds)} folds of the speakers of train and devel"
    elif corpus.task == "regression":  # the partitions are all that is known to keep speakers apart
        folds = _cross_validation(corpus, rows, np.isin(rows, final.train) * 1, final.unlabelled, chooses=chooses)
        folds = folds if len(final.devel) * _DEVEL_PARTS >= len(final.train) else folds[:1]
        method = "train and devel, each from the other" if folds[1:] else "devel, with settings chosen within train"
    if not folds or not all(_can_fit(corpus, fold.train) for fold in folds):
        return Plan(final, [], "the devel partition, which also chose the settings", on_partitions=True)
    return Plan(final, [replace(fold, basis=final.basis) for fold in folds], method, on_partitions=True)


def _cross_validation(corpus: Corpus, rows: Ints, fold_of: Ints, unlabelled: Ints, *, chooses: bool) -> list[Split]:
    """The folds after each one are its devel, so that every speaker chooses equally often."""
    numbers, fold_of = np.unique(fold_of, return_inverse=True)
    count, homes = len(numbers), dict(zip(corpus.speakers[rows], fold_of, strict=True))
    homes |= {name: at % count for at, name in enumerate(sorted(set(corpus.speakers[unlabelled]) - set(homes)))}
    home = np.array([homes[name] for name in corpus.speakers[unlabelled]])
    folds = []
    for fold in range(count):
        fitted, after = rows[fold_of != fold], (fold_of[fold_of != fold] - fold) % count
        chooser = _chooser(corpus, fitted, chooses=chooses)
        if chooses and count > 2:
            chooser = after <= max(1, round((count - 1) / _DEVEL_PARTS))
        folds.append(_split(fitted, chooser, rows[fold_of == fold], unlabelled[home != fold]))
    return folds


def _split(fitted: Ints, chooser: Mask, test: Ints, unlabelled: Ints) -> Split:
    return Split(np.union1d(fitted, unlabelled), fitted[~chooser], fitted[chooser], test, unlabelled)


def _chooser(corpus: Corpus, fitted: Ints, *, chooses: bool) -> Mask:
    return _folds(corpus, fitted, _DEVEL_PARTS)[0] == 0 if chooses and len(fitted) > 1 else np.zeros(len(fitted), bool)


def _has_speaker_ids(corpus: Corpus, rows: Ints) -> bool:
    return corpus.voices is None and len(np.unique(corpus.speakers[rows])) > 1


def _folds(corpus: Corpus, rows: Ints, count: int) -> tuple[Ints, str]:
    names, group, sizes = np.unique(corpus.speakers[rows], return_inverse=True, return_counts=True)
    if _has_speaker_ids(corpus, rows):
        return group % count, "speakers"
    if len(names) > 1:  # a speaker lies in several groups of voices, but in ones that are neighbours by name
        count = min(count, _VOICE_FOLDS)
        folds = ((sizes.cumsum() - sizes / 2) * count // len(rows)).astype(int)
        return (folds if len(names) > count else np.arange(len(names)))[group], f"like voices {_UNSURE}"
    # Files that are neighbours by name tend to share a speaker or a session, and namesakes a sentence.
    stems = [corpus.clips[row].path.stem for row in rows]
    names, group = np.unique(stems, return_inverse=True)
    if len(names) < 2:
        names, group = np.unique([corpus.names[row] for row in rows], return_inverse=True)
    return group * min(count, _STRETCHES, len(names)) // len(names), f"neighbouring files {_UNSURE}"


def _can_fit(corpus: Corpus, train: Ints) -> bool:
    return len(train) > 1 and bool(np.ptp(corpus.labels[train]))


def _check(corpus: Corpus, train: Ints, total: int) -> None:
    if len(train) < _MIN_TRAINING_CLIPS or np.ptp(corpus.labels[train]) == 0:
        raise SleepgaugeError(
            f"There are {len(train)} labelled training clips. "
            f"Training needs at least {_MIN_TRAINING_CLIPS}, with more than one label."
        )
    if total > MAX_TRAINING_CLIPS:
        raise SleepgaugeError(f"There are {total} training clips. Use at most {MAX_TRAINING_CLIPS}.")
