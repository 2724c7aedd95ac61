"""The speech gate on speakers and noises that it was not trained on.

python -m benchmarks.gate          the test share, and kinds of noise in four folds
python -m benchmarks.gate choose   its two limits, on devel's speakers and those folds
"""

import sys
from collections import defaultdict
from contextlib import closing
from functools import cache, partial
from itertools import product

import numpy as np

from benchmarks.common import RATE, read, table
from benchmarks.conditions import CHANNELS
from benchmarks.streams import chapter, listen, sounds, streams
from monitor.admission.clips import NO_SPEECH, AdmittedSpeech
from monitor.frontend import gate
from monitor.frontend.activity import IN_SOUND
from monitor.frontend.chain import Describer
from monitor.frontend.settings import SPEECH_FRONT_END
from training.bundled.gate import train_speech
from training.bundled.material import folds
from training.work.workers import open_workers

FOLDS = 4
LEAST_KEPT = 0.97  # of devel's clips of each sex and emotion, of which there are a hundred or fewer
LEAST_ON_A_LINE = 0.9  # of the frames of telephone speech
LEAST_FRAMES = 25  # of a clip that counts as kept while choosing


def describe(samples):
    with closing(Describer(SPEECH_FRONT_END)) as describer:
        return describer.push(samples, last=True)


@cache
def described(sound):
    return describe(read(sound.path))


def share_of_speech(frames):
    """Of the frames that are not pauses."""
    kept = sum(len(gate.Gate(keep_pauses=False).push(own, last=True)) for own in frames)
    return kept / sum((own.measures["zone"] == IN_SOUND).sum() for own in frames)


def passed(sound, weights=None):
    return len(gate.Gate(keep_pauses=False, weights=weights).push(described(sound), last=True))


def unheard_noises(workers):
    """Each noise, with a gate that was trained without its kind."""
    noises, pairs = [sound for sound in sounds() if not sound.is_speech and sound.share != "test"], []
    workers.run("", [partial(described, sound) for sound in noises])
    unheard = [[s for s, own in zip(noises, folds(noises, FOLDS), strict=True) if own == fold] for fold in range(FOLDS)]
    heard = [sorted(set(sounds()) - set(some), key=lambda sound: sound.number) for some in unheard]
    for some, found in zip(unheard, workers.run("", [partial(train_speech, h, workers) for h in heard]), strict=True):
        weights = gate.bundled_weights() | {f"speech/{name}": array for name, array in found.items()}
        pairs += [(sound, weights) for sound in some]
    return pairs


def noise_shares(pairs):
    totals = defaultdict(lambda: np.zeros(2))
    for sound, weights in pairs:
        counts = passed(sound, weights), len(read(sound.path)) * 100 // RATE
        totals[sound.kind] += counts
        totals["all"] += counts
    return {kind: kept / total for kind, (kept, total) in totals.items()}


def by_group(speech, values):
    groups = defaultdict(list)
    for sound, value in zip(speech, values, strict=True):
        groups[sound.corpus, sound.sex, sound.emotion].append(value)
    return dict(sorted(groups.items()))


def choose(workers):
    speech = [sound for sound in sounds() if (sound.corpus, sound.share) == ("crema", "devel") and sound.number % 7]
    workers.run("", [partial(described, sound) for sound in speech])
    line = [describe(CHANNELS["A G.711 line, 300 to 3400 Hz"](x)) for *_, x in streams(15, "train", "devel")]
    pairs, rows = unheard_noises(workers), []
    for gate.CAUTION, gate.UNVOICED_CAUTION in product((0, 0.5, 1, 1.5), (2, 4, np.inf)):
        kept = min(map(np.mean, by_group(speech, [passed(sound) >= LEAST_FRAMES for sound in speech]).values()))
        rows.append((gate.CAUTION, gate.UNVOICED_CAUTION, kept, share_of_speech(line), noise_shares(pairs)["all"]))
    header = "Caution", "Unvoiced", "Worst group kept", "On a line", "Noise"
    table(header, [(*row[:2], *(f"{share:.2%}" for share in row[2:])) for row in rows])
    print("Chosen:", min(rows, key=lambda row: (row[2] < LEAST_KEPT or row[3] < LEAST_ON_A_LINE, row[4]))[:2])


def judged(sound):
    speech = AdmittedSpeech([chapter(sound)], SPEECH_FRONT_END, reads_narrowband=True)
    speech.whole()
    return speech.lack


def gives_a_value(sound):
    return any(reading.value is not None for reading in listen(None, np.resize(read(sound.path), 30 * RATE)))


def report(workers):
    test = [sound for sound in sounds() if sound.share == "test"]
    acted, noises = [sound for sound in test if sound.emotion], [sound for sound in test if not sound.is_speech]
    rows = [
        (
            *group,
            len(lacks),
            f"{np.mean([lack != NO_SPEECH for lack in lacks]):.1%}",
            f"{lacks.count(None) / len(lacks):.1%}",
        )
        for group, lacks in by_group(acted, workers.run("", [partial(judged, sound) for sound in acted])).items()
    ]
    table(("Corpus", "Sex", "Emotion", "Clips", "Speech found", "With a value"), rows)
    readers = [sound for sound in test if sound.corpus == "librispeech"]
    share = share_of_speech(workers.run("", [partial(described, sound) for sound in readers]))
    print(f"\nLibriSpeech, frames that are not pauses: {share:.1%} pass")
    valued = workers.run("", [partial(gives_a_value, sound) for sound in noises])
    share = noise_shares([(sound, None) for sound in noises])["all"]
    print(f"{len(noises)} unheard recordings of noise: {share:.2%} passes; looped for 30 s, {sum(valued)} give a value")
    shares = sorted(noise_shares(unheard_noises(workers)).items(), key=lambda pair: -pair[1])
    print("Unheard kinds of noise:", ", ".join(f"{kind} {share:.2%}" for kind, share in shares if share))


if __name__ == "__main__":
    with open_workers() as workers:
        (choose if sys.argv[1:] == ["choose"] else report)(workers)
