"""Bags of audio words as a model's features."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from monitor.features.bags.histogram import Histogram
from monitor.features.bags.quantiser import Quantiser, weigh
from monitor.features.bags.stretches import StretchTally, StretchWindow, clip_sized
from monitor.features.running import RunningFeatures, RunningSettings, Tally, Window
from monitor.frontend.frames import Frames
from monitor.frontend.smile import ENERGY
from monitor.units import LLD_COUNT, Arrays, Floats, Ints

MAX_ASSIGNMENTS = 64
MAX_MEMBERS = 64
_DRAWS = 64  # of clips from a profile's frames
_ALIKE_FRAMES = 2  # neighbours in a real clip share words, so that it varies like a random draw of half its length


class BagSettings(RunningSettings, frozen=True, tag="bags"):
    assignments: Annotated[int, Meta(ge=1, le=MAX_ASSIGNMENTS)]
    weighting: Literal["frames", "log"]
    clip_frames: Annotated[int, Meta(ge=1, le=10**6)]  # the median training clip
    longest_clip_frames: Annotated[int, Meta(ge=1, le=10**6)]


@dataclass(frozen=True, eq=False)
class BagFeatures(RunningFeatures):
    """A row is a frame's words."""

    Settings = BagSettings

    settings: BagSettings
    quantiser: Quantiser

    @classmethod
    def restore(cls, settings: BagSettings, arrays: Arrays) -> BagFeatures:
        members, parts, size, dims = arrays["codebooks"].shape
        if (parts, dims) != (2, LLD_COUNT) or size < settings.assignments or not 0 < members <= MAX_MEMBERS:
            raise ValueError("its codebooks have the wrong shape")
        mean, deviation = (arrays[name].reshape(parts * dims) for name in ("mean", "deviation"))
        if not (deviation > 0).all():
            raise ValueError("a deviation is not positive")
        return cls(settings, Quantiser(mean, deviation, arrays["codebooks"], settings.assignments))

    @property
    def arrays(self) -> Arrays:
        return {name: getattr(self.quantiser, name) for name in ("mean", "deviation", "codebooks")}

    @property
    def size(self) -> int:
        return self.quantiser.word_count

    @property
    def corpus_rms(self) -> float | None:
        return None if self.settings.front_end.level else float(self.quantiser.mean[ENERGY])

    def encode(self, frames: Frames) -> Ints:
        return self.quantiser.words(frames.values)

    def describe(self, rows: Ints) -> Floats:
        return weigh(self.quantiser.count(rows), len(rows), self.settings.weighting)

    def describe_unordered(self, values: Floats) -> Floats:
        words = self.quantiser.words(values)
        if self.settings.weighting == "frames":
            return self.describe(words)
        rng, length = np.random.default_rng(0), self.settings.clip_frames
        size = min(len(words), max(1, length // _ALIKE_FRAMES))
        clips = (rng.choice(words, size, replace=False) for _ in range(_DRAWS))
        return np.asarray(np.mean([clip_sized(self.quantiser, clip, length) for clip in clips], axis=0))

    def window(self, capacity_frames: int) -> Window:
        histogram = Histogram(capacity_frames, self.quantiser.words_per_frame, self.size)
        if self.settings.weighting == "frames":
            return histogram
        return StretchWindow(histogram, self.quantiser, self.settings.clip_frames)

    def tally(self) -> Tally:
        if self.settings.weighting == "frames":
            return _CountTally(self.quantiser)
        return StretchTally(self.quantiser, self.settings.clip_frames, self.settings.longest_clip_frames)


class _CountTally:
    def __init__(self, quantiser: Quantiser) -> None:
        self._quantiser = quantiser
        self._counts, self._frames = np.zeros(quantiser.word_count), 0

    def push(self, rows: Ints) -> None:
        self._counts += self._quantiser.count(rows)
        self._frames += len(rows)

    def vector(self) -> Floats:
        return self._counts / self._frames
