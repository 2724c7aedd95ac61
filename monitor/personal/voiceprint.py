"""Voices as directions in a space that plays down what rooms, microphones and moods change.

Each frame's MFCCs are shared out among a few broad kinds of sound, and a voice is how its frames lie within each.
Pitch is left out, since a drowsy voice drops.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from monitor.frontend.smile import ENERGY, MFCC
from monitor.places import ASSETS
from monitor.storage.archive import read_archive
from monitor.units import FRAME_RATE, Arrays, Floats

_MIN_ENERGY = 0.012  # RMS after level normalisation; quieter frames are mostly the room
_MIN_FRAMES = 64
_RELEVANCE = 0.05  # a kind of sound with less than this share of the frames counts for less
_SITTING_WEIGHT = 0.9  # of the nearest single sitting, against the mean of all
# Cosines between long stretches of speech. `python -m benchmarks.voices choose` shows how they are spread.
STRANGER, FAMILIAR = 0.15, 0.35


@cache
def bundled_space() -> Arrays:
    return read_archive(ASSETS / "voices.npz", "voice space")[1]


def space_digest() -> str:
    """Tells whether a stored direction lies in this space."""
    return hashlib.sha256(bundled_space()["origin"].tobytes()).hexdigest()[:16]


def cepstra(frames: Floats) -> Floats:
    return frames[frames[:, ENERGY] > _MIN_ENERGY, MFCC]


@dataclass(frozen=True, eq=False)
class Voice:
    """Sums over some frames, so that voices add up: (sounds,) `counts`, and (sounds, MFCCs) `offsets`."""

    counts: Floats
    offsets: Floats
    space: Arrays

    @classmethod
    def of(cls, frames: Floats, space: Arrays | None = None) -> Voice:
        """From (n, 130) frames in any order."""
        return cls.of_cepstra(cepstra(frames), space or bundled_space())

    @classmethod
    def of_cepstra(cls, points: Floats, space: Arrays) -> Voice:
        offsets = (points[:, None] - space["centres"]) / space["deviations"]
        fits = space["log_weights"] - 0.5 * np.einsum("nsd,nsd->ns", offsets, offsets)
        shares = np.exp(fits - fits.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        return cls(shares.sum(axis=0, dtype=float), np.einsum("ns,nsd->sd", shares, offsets).astype(float), space)

    @classmethod
    def of_sums(cls, counts: Floats, offsets: Floats) -> Voice:
        """From those of a voice in the bundled space, flattened."""
        return cls(counts.astype(float), offsets.astype(float).reshape(len(counts), -1), bundled_space())

    def __add__(self, other: Voice) -> Voice:
        return Voice(self.counts + other.counts, self.offsets + other.offsets, self.space)

    def limited_to(self, seconds: float) -> Voice:
        """The same voice, with no more weight in a sum than so much speech."""
        share = min(1.0, max(seconds, 0) / max(self.seconds, 1e-9))
        return Voice(share * self.counts, share * self.offsets, self.space)

    @cached_property
    def seconds(self) -> float:
        return float(self.counts.sum()) / FRAME_RATE

    @property
    def is_usable(self) -> bool:
        return self.seconds * FRAME_RATE >= _MIN_FRAMES

    @property
    def means(self) -> Floats:
        return np.ravel(self.offsets / (self.counts + _RELEVANCE * self.counts.sum() + 1e-3)[:, None])

    @cached_property
    def direction(self) -> Floats:
        """Of length one. The product of two is how alike they are."""
        point = np.einsum("i,io", (self.means - self.space["origin"]).astype(np.float32), self.space["projection"])
        return np.asarray(point / np.sqrt(np.square(point).sum()))


def chance_distances(some: Sequence[Voice], others: Sequence[Voice]) -> Floats:
    """(some, others): about 1 between two random draws from the same frames, and several times that between takes."""
    if not some or not others:
        return np.empty((len(some), len(others)))
    ours, theirs = (np.array([voice.counts + 1 for voice in voices]).T for voices in (some, others))
    x, y = (
        np.array([one.offsets / (one.counts[:, None] + 1) for one in voices]).swapaxes(0, 1)
        for voices in (some, others)
    )
    squares = np.square(x).sum(axis=2)[:, :, None] + np.square(y).sum(axis=2)[:, None] - 2 * x @ y.swapaxes(1, 2)
    return np.asarray((squares / (1 / ours[:, :, None] + 1 / theirs[:, None])).mean(axis=0) / x.shape[2])


class Voiceprint:
    """One person's directions, from each of their sittings."""

    def __init__(self, sittings: Sequence[Floats], space: Arrays | None = None) -> None:
        self.space = space or bundled_space()
        mean = np.mean(sittings, axis=0)
        self._directions = np.vstack([mean / np.linalg.norm(mean), _SITTING_WEIGHT * np.array(sittings)])

    def likeness(self, voice: Voice) -> float:
        return float(np.einsum("sd,d", self._directions, voice.direction).max())

    def is_someone_else(self, voice: Voice) -> bool:
        return voice.is_usable and self.likeness(voice) < STRANGER

    def is_surely(self, voice: Voice) -> bool:
        return voice.is_usable and self.likeness(voice) >= FAMILIAR
