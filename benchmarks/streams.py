"""Speakers of the public corpora as streams of talk."""

from collections import defaultdict
from functools import cache

import numpy as np

from benchmarks.common import DATA, RATE, hiss, read
from monitor import Monitor
from monitor.audio.recording import Recording, read_clip
from training.bundled.material import list_sounds

NEUTRAL, BORED, SAD = "5", "7", "8"  # as labels


@cache
def sounds():
    return list_sounds(DATA)


def speakers(corpus, *shares):
    """Each speaker's sounds."""
    found = defaultdict(list)
    for sound in sounds():
        if sound.corpus == corpus and sound.share in shares:
            found[sound.kind].append(sound)
    return list(found.values())


def clips(own, *labels):
    return [read(sound.path) for sound in own if sound.label in labels]


def chapter(sound):
    return read_clip(Recording(sound.path))


def talk(clips, seconds, rng):
    """Clips shuffled, with short pauses, and repeated if need be to this length."""
    pieces = []
    while sum(map(len, pieces)) < seconds * RATE:
        for at in rng.permutation(len(clips)):
            pieces += [clips[at], hiss(rng.uniform(0.2, 0.6), 3e-4, at)]
    return np.concatenate(pieces)[: int(seconds * RATE)]


def streams(seconds, *shares):
    """(a sound of the speaker, whether it is bored or sad speech, samples with peaks at -6 dB)."""
    rng, found = np.random.default_rng(0), []
    for own in speakers("emodb", *shares):
        found += [
            (own[0], labels != [NEUTRAL], talk(clips(own, *labels), seconds, rng))
            for labels in ([NEUTRAL], [BORED, SAD])
        ]
    for at, own in enumerate(speakers("crema", shares[-1])):
        found.append((own[0], at % 2 == 1, talk(clips(own, SAD if at % 2 else NEUTRAL), seconds, rng)))
    found += [(own[0], False, chapter(own[0])[: seconds * RATE]) for own in speakers("chapters", shares[-1])]
    return [(sound, low, samples * (0.5 / np.abs(samples).max())) for sound, low, samples in found]


def listen(model, samples, **options):
    with Monitor(model, **options) as monitor:
        return monitor.push(samples) + monitor.flush()


def mean_value(readings):
    values = [reading.value for reading in readings if reading.value is not None]
    return np.mean(values) if values else np.nan
