"""The front end's stages in a row. Training and live use both run this."""

from contextlib import closing

import numpy as np

from monitor.frontend.deltas import Deltas, with_deltas
from monitor.frontend.gate import Gate
from monitor.frontend.level import AWAKE, DEAD, LEVEL_DB, NEAR_SOUND, TIME, ZONE, Leveller
from monitor.frontend.settings import FrontEndSettings
from monitor.frontend.smile import LldStream, pad
from monitor.units import LLD_COUNT, Arrays, Floats

NO_FRAMES: Floats = np.empty((0, 2 * LLD_COUNT), np.float32)
NO_MARKS: Floats = np.empty((0, 6))


class Describer:
    """16 kHz samples to (n, 130) frames and their marks. openSMILE rests while nothing is heard."""

    def __init__(self, settings: FrontEndSettings) -> None:
        self._leveller = Leveller(normalise=settings.level)
        self._smile = LldStream(settings.feature_set)
        self._deltas = Deltas()
        self.heard: Floats = NO_MARKS  # of every frame of the last push, resting or not
        self.pending: Floats = NO_MARKS  # of the frames that are still inside openSMILE

    def push(self, samples: Floats, *, wait: bool = True, last: bool = False) -> tuple[Floats, Floats]:
        levelled, self.heard = self._leveller.push(samples, last=last)
        awake = self.heard[:, ZONE] >= AWAKE
        if not (last or awake.any() or (self.pending[:, ZONE] >= NEAR_SOUND).any()):
            return NO_FRAMES, NO_MARKS
        llds = self._smile.push(levelled[awake].ravel(), wait=wait)
        if last:
            llds = np.concatenate([llds, self._smile.flush()])
        frames = self._deltas.push(llds, last=last)
        marks = np.concatenate([self.pending, self.heard[awake]])
        self.pending = marks[len(frames) :]
        return frames, marks[: len(frames)]

    def close(self) -> None:
        self._smile.close()


class FrontEnd:
    """16 kHz samples to the frames of speech and their marks. Latency: about 0.35 s within speech.

    What comes out does not depend on the block sizes, though the call that returns it may.
    """

    def __init__(self, settings: FrontEndSettings, gate_weights: Arrays | None = None) -> None:
        self._gate = Gate(keep_pauses=not settings.gate, weights=gate_weights)
        self._describer = Describer(settings)
        self._measured = 0
        self.settled = 0  # every frame of speech with an earlier TIME has been returned
        self.level_db = -np.inf
        self.dead_times: Floats = np.empty(0)  # the frames of the last push that lie in a run of zeros

    def push(self, samples: Floats, *, wait: bool = True, last: bool = False) -> tuple[Floats, Floats]:
        frames, marks = self._describer.push(samples, wait=wait, last=last)
        if len(frames) or last:
            frames, marks = self._gate.push(frames, marks, last=last)
        heard = self._describer.heard
        self._measured += len(heard)
        self.dead_times = heard[heard[:, ZONE] == DEAD, TIME]
        if len(heard):
            self.level_db = heard[-25:, LEVEL_DB].max()
        undecided = np.concatenate([self._gate.unjudged, self._describer.pending])
        times = undecided[undecided[:, ZONE] >= NEAR_SOUND, TIME]
        self.settled = int(times[0]) if len(times) and not last else self._measured
        return frames, marks

    def close(self) -> None:
        self._describer.close()


def clip_frames(samples: Floats, settings: FrontEndSettings) -> Floats:
    """The (n, 130) frames of a whole clip that a model with these settings is trained on."""
    if settings.gate:
        with closing(FrontEnd(settings)) as front_end:
            return front_end.push(samples, last=True)[0]
    if settings.level:
        with closing(Describer(settings)) as describer:
            return describer.push(samples, last=True)[0]
    with closing(LldStream(settings.feature_set, settings.sample_rate)) as smile:
        return with_deltas(np.concatenate([smile.push(pad(samples, settings.sample_rate)), smile.flush()]))
