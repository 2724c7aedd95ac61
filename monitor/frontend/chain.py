"""The front end's stages in a row. Training and live use both run this."""

from contextlib import closing

import numpy as np

from monitor.frontend import waveform
from monitor.frontend.activity import AWAKE, DEAD, FAINTEST, NEAR_SOUND, Activity
from monitor.frontend.bulk import BulkLlds
from monitor.frontend.deltas import Deltas, with_deltas
from monitor.frontend.frames import NO_FRAMES, NO_MEASURES, Frames, joined_measures, selected, unbroken
from monitor.frontend.gate import Gate
from monitor.frontend.level import Leveller
from monitor.frontend.meter import Meter
from monitor.frontend.settings import FrontEndSettings
from monitor.frontend.smile.binding import pad
from monitor.frontend.smile.llds import LldStream, llds_of
from monitor.units import Floats, Ints, Records

_LEVEL_FRAMES = 25  # the level on show is the highest of this many


class Describer:
    """16 kHz samples to frames. openSMILE rests, and no frames come, while nothing is heard.

    In `bulk` it uses every core, and frames may come minutes of audio later.
    """

    def __init__(self, settings: FrontEndSettings, *, bulk: bool = False) -> None:
        self._meter, self._activity = Meter(), Activity()
        self._leveller = Leveller() if settings.level else None
        self._smile = BulkLlds(settings.feature_set) if bulk else LldStream(settings.feature_set)
        self._deltas = Deltas()
        self.level_db = -np.inf
        self.heard: Records = NO_MEASURES  # of every frame of the last push, resting or not
        self.pending: Records = NO_MEASURES  # of the frames that are still inside openSMILE

    def push(self, samples: Floats, *, wait: bool = True, last: bool = False) -> Frames:
        placed = self._activity.push(self._meter.push(samples), last=last)
        sound = self._leveller.push(placed) if self._leveller else placed.raw
        self.heard = waveform.measure(placed)
        if len(sound):
            self.level_db = 10 * np.log10(placed.surroundings["syllable"][-_LEVEL_FRAMES:].max() + FAINTEST)
        awake = self.heard["zone"] >= AWAKE
        if not (last or awake.any() or (self.pending["zone"] >= NEAR_SOUND).any()):
            return NO_FRAMES
        llds = self._smile.push(sound[awake].ravel(), wait=wait)
        if last:
            llds = np.concatenate([llds, self._smile.flush()])
        values = self._deltas.push(llds, last=last)
        measures = joined_measures([self.pending, selected(self.heard, awake)])
        self.pending = measures[len(values) :]
        return Frames(values, measures[: len(values)])

    def close(self) -> None:
        self._smile.close()


class FrontEnd:
    """16 kHz samples to the frames of speech. Latency: about 0.35 s within speech.

    What comes out does not depend on the block sizes, though the call that returns it may.
    """

    def __init__(self, settings: FrontEndSettings, *, bulk: bool = False) -> None:
        self._gate = Gate(keep_pauses=not settings.gate)
        self._describer = Describer(settings, bulk=bulk)
        self._measured = 0
        self.settled = 0  # every frame of speech that is decided before this time has been returned
        self.dead_times: Ints = np.empty(0, np.int64)  # the frames of the last push that lie in a run of zeros

    @property
    def level_db(self) -> float:
        return self._describer.level_db

    def push(self, samples: Floats, *, wait: bool = True, last: bool = False) -> Frames:
        frames = self._describer.push(samples, wait=wait, last=last)
        if len(frames) or last:
            frames = self._gate.push(frames, last=last)
        heard = self._describer.heard
        self._measured += len(heard)
        self.dead_times = heard["time"][heard["zone"] == DEAD]
        undecided = joined_measures([self._gate.unjudged, self._describer.pending])
        times = undecided["time"][undecided["zone"] >= NEAR_SOUND]
        self.settled = int(times[0]) if len(times) and not last else self._measured
        return frames

    def close(self) -> None:
        self._describer.close()


def describe_clip(samples: Floats, settings: FrontEndSettings) -> Frames:
    """A whole clip through the front end alone. For what a model is trained on, see `admission.clips`."""
    if settings.gate:
        with closing(FrontEnd(settings)) as front_end:
            return front_end.push(samples, last=True)
    if settings.level:
        with closing(Describer(settings)) as describer:
            return describer.push(samples, last=True)
    return unbroken(
        with_deltas(llds_of(pad(samples, settings.sample_rate), settings.feature_set, settings.sample_rate))
    )
