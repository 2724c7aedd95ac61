"""auDeep's features for a corpus: an autoencoder for each threshold, and what its encoder makes of each clip."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

import msgspec
import numpy as np

from monitor.errors import SleepgaugeError
from monitor.features.audeep import clip_below, encode, spectrogram
from monitor.units import Arrays, Floats, Ints
from training.corpus.clip import Clip
from training.features.block import Block, piece_of
from training.features.whole import describe_clips
from training.settings import Audeep
from training.work.cache import Entry
from training.work.workers import Workers

_WATCHED_CLIPS = 32


@dataclass(frozen=True)
class Representation:
    encoder: Arrays
    block: Block
    held_out_errors: Floats  # of reconstruction, before training and after each epoch


def require_torch() -> None:
    if find_spec("torch") is None:
        raise SleepgaugeError('Training auDeep needs PyTorch. In a clone, run: pip install ".[audeep]"')


def learn_representations(
    clips: Sequence[Clip], rows: Ints, settings: Audeep, sample_rate: int, workers: Workers
) -> list[Representation]:
    """One for each threshold, trained without labels on `rows` alone."""
    describe = partial(_spectrogram, sample_rate, settings)
    pieces = describe_clips("Spectrograms", describe, (settings.spectrogram, sample_rate), clips, workers)
    spectrograms = Block(pieces, settings.spectrogram.mel_bands)
    others = np.setdiff1d(np.arange(len(clips)), rows)
    watched = others[:: max(1, len(others) // _WATCHED_CLIPS)][:_WATCHED_CLIPS]
    tasks = []
    for floor in settings.clip_db:
        own = msgspec.structs.replace(settings, clip_db=(floor,))
        entries = [workers.cache.entry(kind, spectrograms.key, rows, own) for kind in ("encoders", "encoded")]
        tasks.append(partial(_learn, spectrograms, rows, watched, own, *entries))
    return workers.run("Autoencoders", tasks)


def _spectrogram(sample_rate: int, settings: Audeep, clip: Clip) -> Floats:
    return spectrogram(clip.read(sample_rate), sample_rate, settings.spectrogram, centred=True)[None]


def _learn(
    spectrograms: Block, rows: Ints, watched: Ints, settings: Audeep, trained: Entry, encoded: Entry
) -> Representation:
    floor = settings.clip_db[0]

    def train() -> Arrays:
        from training.features.autoencoder import train_autoencoder

        sequences, held_out = (clip_below(spectrograms.load(some).own, floor) for some in (rows, watched))
        encoder, errors = train_autoencoder(sequences, held_out, settings)
        return encoder | {"errors": errors}

    def apply() -> Arrays:
        batches = (clip_below(piece.read()["values"], floor) for piece in spectrograms.pieces)
        return piece_of(np.concatenate([encode(batch, encoder) for batch in batches]))

    encoder = trained.get(train)
    errors = encoder.pop("errors")
    encoded.get(apply)
    return Representation(encoder, Block((encoded,), len(encoder["bias"])), errors)
