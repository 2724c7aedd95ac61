"""Tells the user's voice from others: is a voiced frame nearer to the user's frames than to strangers'?

Distances are between MFCCs, in a metric that plays down what mood and room change. Pitch is left out,
since a drowsy voice drops.
"""

from functools import cache

import numpy as np

from monitor.features.bags.search import nearest, pack
from monitor.frontend.frames import Frames
from monitor.frontend.smile import ENERGY, F0, MFCC
from monitor.places import ASSETS
from monitor.storage.archive import read_archive
from monitor.units import FRAME_RATE, Arrays, Floats

MAX_FRAMES = 1024  # of the user, and as many of strangers
_MIN_FRAMES = 64
_NEIGHBOURS = 5
_MIN_ENERGY = 0.012  # RMS after level normalisation; quieter frames are mostly the room
_OWN_LIKENESS = 0.135  # the log ratio of distances that speaks neither for nor against the user
_CERTAINTY = 20.0  # evidence is capped here, so that a change of speaker is heard within a few seconds
_TURN_FRAMES = 3 * FRAME_RATE  # after a pause this long, it may be anyone; the user gets the benefit


@cache
def bundled_space() -> Arrays:
    return read_archive(ASSETS / "voices.npz", "voice space")[1]


def voiced_cepstra(frames: Floats) -> Floats:
    return frames[(frames[:, F0] > 0) & (frames[:, ENERGY] > _MIN_ENERGY), MFCC]


class Voiceprint:
    def __init__(self, frames: Floats, space: Arrays | None = None) -> None:
        space = space or bundled_space()
        self._projection = space["projection"]
        own = self._project(frames)
        own = own[np.linspace(0, len(own) - 1, min(len(own), MAX_FRAMES)).astype(int)]
        self.usable = len(own) >= _MIN_FRAMES
        self._books = np.stack([own, space["strangers"][: len(own)]])
        self._packed = pack(self._books) if self.usable else self._books

    def likeness(self, frames: Floats) -> Floats:
        """For each voiced frame, the log of its squared distance to strangers over that to the user."""
        points = self._project(frames)
        found = self._books[np.arange(2)[:, None], nearest(points, self._packed, _NEIGHBOURS)]
        distances = np.square(found - points[:, None, None]).sum(axis=(2, 3)) + 1e-3
        return np.asarray(np.log(distances[:, 1] / distances[:, 0]))

    def new_filter(self) -> "VoiceFilter":
        return VoiceFilter(self)

    def _project(self, frames: Floats) -> Floats:
        return np.asarray(np.einsum("ij,jk", voiced_cepstra(frames), self._projection), np.float32)


class VoiceFilter:
    """Gathers the evidence of a stream."""

    def __init__(self, voiceprint: Voiceprint) -> None:
        self._voiceprint = voiceprint
        self._evidence = _CERTAINTY / 2
        self._time = 0

    def is_other(self, frames: Frames, time: int) -> bool:
        if not self._voiceprint.usable:
            return False
        if time - self._time > _TURN_FRAMES:
            self._evidence = _CERTAINTY / 2
        self._time = time
        self._evidence += float((self._voiceprint.likeness(frames.values) - _OWN_LIKENESS).sum())
        self._evidence = min(max(self._evidence, -_CERTAINTY / 2), _CERTAINTY)
        return self._evidence < 0
