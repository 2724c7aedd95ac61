"""Speaker normalisation: each speaker's features, less their mean over that speaker's reference clips."""

import numpy as np

from monitor.errors import SleepgaugeError
from monitor.units import Floats, Ints, Mask
from training.corpus.corpus import Corpus
from training.features.block import Values


def reference_clips(corpus: Corpus, usable: Mask, visit: str) -> Mask:
    """Those of the rested `visit` or, without one, all. No label is used. Raises if a speaker has none."""
    if not all(corpus.speakers[usable]):
        raise SleepgaugeError("Speaker normalisation needs the speaker of every clip. Fill in a speaker column.")
    reference: Mask = usable & (corpus.visits == visit.casefold()) if visit else usable
    if lacking := sorted(set(corpus.speakers[usable]) - set(corpus.speakers[reference])):
        raise SleepgaugeError(
            f"{len(lacking)} speakers, such as {lacking[0]}, have no clip of the rested visit '{visit}'. "
            "Check normalise.visit and the visit column, or leave those speakers out."
        )
    return reference


def speaker_means(values: Floats, speakers: Ints, count: int) -> Floats:
    """(count, size) from (clips, size). A speaker without clips gets zeros."""
    means = np.zeros((count, values.shape[1]), values.dtype)
    for speaker in np.unique(speakers):
        means[speaker] = values[speakers == speaker].mean(axis=0)
    return means


def version_means(reference: Values, speakers: Ints, count: int) -> Floats:
    """The `speaker_means` of the reference clips and of their copies, as (count, versions, size).

    A copy's mean is the clips' own, moved as far as that copy moved those clips that have one.
    """
    means = speaker_means(reference.own, speakers, count)[:, None].repeat(reference.versions.shape[1], axis=1)
    copied = speakers[reference.has_copies]
    for speaker in np.unique(copied):
        versions = reference.versions[copied == speaker]
        means[speaker] += (versions - versions[:, :1]).mean(axis=0)
    return means


def normalised(values: Values, means: Floats, speakers: Ints) -> Values:
    """Less the `version_means`."""
    versions = values.versions - means[speakers[values.has_copies], : values.versions.shape[1]]
    return Values(values.own - means[speakers, 0], values.has_copies, versions)
