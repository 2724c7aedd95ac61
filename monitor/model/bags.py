"""Bags of audio words as a model's features, and how a bag of any length is scored."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from monitor.frontend.chain import clip_frames
from monitor.frontend.settings import FrontEndSettings
from monitor.units import LLD_COUNT, Arrays, Floats, Ints
from monitor.words.quantiser import Quantiser, weigh
from monitor.words.window import Window

MAX_ASSIGNMENTS = 64
MAX_MEMBERS = 64


class BagSettings(Struct, frozen=True, tag="bags", tag_field="kind"):
    front_end: FrontEndSettings
    assignments: Annotated[int, Meta(ge=1, le=MAX_ASSIGNMENTS)]
    weighting: Literal["frames", "log"]
    clip_frames: Annotated[int, Meta(ge=1, le=10**6)]  # the median training clip
    longest_clip_frames: Annotated[int, Meta(ge=1, le=10**6)]
    reads_narrowband: bool  # whether it was trained on speech of telephone bandwidth


@dataclass(frozen=True, eq=False)
class BagFeatures:
    settings: BagSettings
    quantiser: Quantiser

    @classmethod
    def restore(cls, settings: BagSettings, arrays: Arrays) -> "BagFeatures":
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
    def sample_rate(self) -> int:
        return self.settings.front_end.sample_rate

    @property
    def size(self) -> int:
        return self.quantiser.word_count

    def of_clip(self, samples: Floats) -> Floats | None:
        """A clip's bag as training computes it, or None if the front end leaves no frame."""
        frames = clip_frames(samples, self.settings.front_end)
        return self.of_frames(frames) if len(frames) else None

    def of_frames(self, frames: Floats) -> Floats:
        return weigh(self.quantiser.count(self.quantiser.words(frames)), len(frames), self.settings.weighting)

    def clip_sized(self, words: Ints) -> Floats:
        """The bag of at most a clip's frames, with counts scaled up to the length of a training clip."""
        length = self.settings.clip_frames
        return weigh(self.quantiser.count(words) * (length / len(words)), length, self.settings.weighting)


class WindowScorer:
    """The value of a window under one weight for each word.

    Log-weighted counts grow with the window, so there the window is scored in stretches as long as a
    training clip, each of them once, and the scores are averaged.
    """

    def __init__(self, features: BagFeatures, weights: Floats, bias: float) -> None:
        self._features = features
        self._weights = weights.astype(np.float64)
        self._bias = bias
        self._stretches: dict[int, float] = {}

    def value(self, window: Window) -> float:
        if self._features.settings.weighting == "frames":
            # einsum stays out of BLAS, whose threads would spin between readings.
            return float(np.einsum("i,i", window.counts, self._weights)) / len(window) + self._bias
        length = self._features.settings.clip_frames
        starts = range(-(-window.start // length) * length, window.stop - length + 1, length)
        self._stretches = {
            start: self._stretches.get(start) or self._score(window.words(start, start + length)) for start in starts
        }
        rest = len(window) - length * len(starts)
        latest = self._score(window.words(max(window.start, window.stop - length), window.stop))
        return (length * sum(self._stretches.values()) + rest * latest) / len(window) + self._bias

    def forget(self) -> None:
        """Call when frames have been retracted, since their numbers will be used again."""
        self._stretches.clear()

    def _score(self, words: Ints) -> float:
        return float(np.einsum("i,i", self._features.clip_sized(words), self._weights))


class Tally:
    """The bag of a recording of any length, in bounded memory."""

    def __init__(self, features: BagFeatures) -> None:
        self._features = features
        self._sum = np.zeros(features.size)
        self._held: Ints = np.empty((0, features.quantiser.words_per_frame), np.int32)
        self.frames = 0

    def add(self, frames: Floats) -> None:
        settings, words = self._features.settings, self._features.quantiser.words(frames)
        self.frames += len(frames)
        if settings.weighting == "frames":
            self._sum += self._features.quantiser.count(words)
            return
        self._held = np.concatenate([self._held, words])
        while self.frames > settings.longest_clip_frames and len(self._held) >= 2 * settings.clip_frames:
            stretch, self._held = np.split(self._held, [settings.clip_frames])
            self._sum += len(stretch) * self._features.clip_sized(stretch)

    def bag(self) -> Floats:
        settings = self._features.settings
        if settings.weighting == "frames":
            return self._sum / self.frames
        if self.frames <= settings.longest_clip_frames:  # as long as a training clip, so scored like one
            return weigh(self._features.quantiser.count(self._held), self.frames, "log")
        return (self._sum + len(self._held) * self._features.clip_sized(self._held)) / self.frames
