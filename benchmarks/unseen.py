"""For choosing settings: each speaker outside the test share, with a starter and a voice space made without them.

Their recordings go through the front end once, and are kept as ticks.
"""

import pickle
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from benchmarks.common import SCRATCH
from benchmarks.streams import chapter, clips, sounds, speakers, talk
from monitor.admission.stage import Admission
from monitor.admission.ticks import TICK_FRAMES, Ticker
from monitor.frontend.frames import joined
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.model.file import STARTER
from monitor.places import ASSETS
from training.bundled.starter import train_starter
from training.bundled.voices import fit_space, gather_takes
from training.work.cache import file_key, key
from training.work.workers import open_workers

MOODS = {"neutral": "5", "drowsy": "78", "excited": "12"}  # with their labels


def kept(name, assets, compute):
    """On disk for as long as those bundled files stay the same."""
    path = SCRATCH / f"{name}-{key([file_key(ASSETS / asset) for asset in assets])}.pickle"
    if not path.exists():
        SCRATCH.mkdir(exist_ok=True)
        with open_workers() as workers:
            path.write_bytes(pickle.dumps(compute(workers)))
    return pickle.loads(path.read_bytes())


@cache
def starters():
    """By speaker."""

    def compute(workers):
        corpus, trained = train_starter(sounds(), workers)
        return {
            name: model
            for split, model in trained.folds
            for name in {*corpus.speakers} - {*corpus.speakers[split.basis]}
        }

    return kept("starters", [STARTER.name], compute)


@cache
def spaces(folds=4):
    """By speaker."""

    def compute(workers):
        takes = gather_takes(sounds(), workers)
        names = sorted({speaker for speaker, *_ in takes})
        tasks = [
            partial(fit_space, {k: v for k, v in takes.items() if k[0] not in names[at::folds]}) for at in range(folds)
        ]
        return {name: space for at, space in enumerate(workers.run("", tasks)) for name in names[at::folds]}

    return kept("spaces", ["voices.npz"], compute)


@dataclass
class Talker:
    """`takes` are ticks: of each chapter by its name, or of an actor's `MOODS`."""

    name: str
    corpus: str
    takes: dict


def ticks_of(samples):
    return Ticker(SPEECH_FRONT_END).push(samples, last=True)


def acted(own):
    """Each clip is said once, but for the drowsy ones, which go on for 90 s."""
    rng, found = np.random.default_rng(0), {}
    for mood, labels in MOODS.items():
        some = clips(own, *labels)
        seconds = (
            90
            if mood == "drowsy" and own[0].corpus == "emodb"
            else min(45, sum(map(len, some)) / 16_000 + 0.3 * len(some))
        )
        found[mood] = talk(some, seconds, rng)
    return found


def talker(own):
    takes = {s.path.stem: chapter(s) for s in own} if own[0].corpus == "chapters" else acted(own)
    return Talker(own[0].speaker, own[0].corpus, {name: ticks_of(samples) for name, samples in takes.items()})


@cache
def talkers(*shares):
    """Of CREMA-D, only those of the last share."""
    everyone = [*speakers("chapters", *shares), *speakers("emodb", *shares), *speakers("crema", shares[-1])]
    return kept(
        "-".join(shares), ["gate.npz"], lambda workers: workers.run("", [partial(talker, own) for own in everyone])
    )


def in_a_row(*takes):
    return [replace(tick, time=TICK_FRAMES * at) for at, tick in enumerate((t for take in takes for t in take), 1)]


def admitted(ticks):
    admission, frames = Admission(10**7, reads_narrowband=True), joined([])
    for decision in map(admission.decide, in_a_row(ticks)):
        frames = joined([frames, decision.entered])
        frames = frames[: len(frames) - decision.retracted]
    return frames
