"""The speech gate on speakers and kinds of noise that it was not trained on, in four folds."""

from collections import defaultdict
from contextlib import closing
from functools import partial

import numpy as np

from benchmarks.common import DATA, RATE, read, table
from benchmarks.speakers import listen
from monitor.frontend.activity import IN_SOUND
from monitor.frontend.chain import Describer
from monitor.frontend.gate import Gate
from monitor.frontend.settings import FrontEndSettings
from training.bundled.gate import train_gate
from training.bundled.material import folds, list_sounds
from training.work.workers import open_workers

FOLDS = 4


def passed(sound, weights, level):
    """Frames passed, and frames that could have: all of a noise; of speech, those that the level stage calls sound."""
    samples = read(sound.path)
    with closing(Describer(FrontEndSettings(level=level))) as describer:
        frames = describer.push(samples, last=True)
    kept = len(Gate(keep_pauses=False, weights=weights).push(frames, last=True))
    if sound.corpus == "nonspeech":
        return kept, len(samples) * 100 // RATE
    return kept, (frames.measures["zone"] == IN_SOUND).sum()


def name(sound):
    if sound.corpus == "emodb":
        return "EmoDB, " + {"L": "bored", "T": "sad", "N": "neutral"}.get(sound.path.name[5], "other emotions")
    return "LibriSpeech" if sound.corpus == "librispeech" else sound.kind


def gives_a_value(sounds, seconds):
    """With the bundled gate, which was trained on these sounds among others."""
    looped = np.resize(np.concatenate([read(sound.path) for sound in sounds]), seconds * RATE)
    return any(reading.value is not None for reading in listen(None, looped))


def main():
    sounds = list_sounds(DATA)
    fold_of = folds(sounds, FOLDS)
    totals = defaultdict(lambda: np.zeros((2, 2)))
    with open_workers() as workers:
        for fold in range(FOLDS):
            weights = train_gate([s for s, f in zip(sounds, fold_of, strict=True) if f != fold], workers)
            unseen = [s for s, f in zip(sounds, fold_of, strict=True) if f == fold]
            for column, level in enumerate((True, False)):
                counts = workers.run("Gate", [partial(passed, sound, weights, level) for sound in unseen])
                for sound, count in zip(unseen, counts, strict=True):
                    totals[name(sound)][column] += count
                    if sound.corpus == "nonspeech":
                        totals["All noise and music"][column] += count
        noises = [sound for sound in sounds if sound.corpus == "nonspeech"]
        kinds = {one.kind: [sound for sound in noises if sound.kind == one.kind] for one in noises}
        for groups, seconds in ((kinds, 1800), ({one.path.name: [one] for one in noises}, 30)):
            found = workers.run("", [partial(gives_a_value, group, seconds) for group in groups.values()])
            failed = [name for name, value in zip(groups, found, strict=True) if value]
            print(f"Of {len(groups)} noises looped for {seconds} s, these gave a value: {failed}")
    rows = [(kind, *(f"{a / b:.1%}" for a, b in pairs)) for kind, pairs in sorted(totals.items())]
    table(("Sound", "Passed, levelled", "Passed, papers' front end"), rows)


if __name__ == "__main__":
    main()
