"""Speaker normalisation: each speaker's features, less their mean over that speaker's reference clips."""

import numpy as np

from monitor.errors import SleepgaugeError
from monitor.units import Floats, Ints, Mask
from training.corpus.corpus import Corpus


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
    """(count, ...) from the (clips, ...) values of reference clips. A speaker without any gets zeros."""
    means = np.zeros((count, *values.shape[1:]), values.dtype)
    for speaker in np.unique(speakers):
        means[speaker] = values[speakers == speaker].mean(axis=0)
    return means
