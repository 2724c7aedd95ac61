"""Features that can follow a stream, since they are made from frames."""

from abc import abstractmethod
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from monitor.admission.clips import frames_for_model
from monitor.features.base import Features
from monitor.frontend.bulk import thread_count
from monitor.frontend.frames import Frames
from monitor.frontend.settings import FrontEndSettings
from monitor.units import Floats

type Rows = NDArray[Any]  # one for each frame: what a kind keeps of it
_THREAD_FRAMES = 500  # fewer are not worth a thread, and a live stream never has twice as many
_STRETCH_FRAMES = 6000  # a longer recording is described in stretches of about this length


class RunningSettings(Struct, frozen=True, tag_field="kind"):
    front_end: FrontEndSettings
    reads_narrowband: bool  # whether it was trained on speech of telephone bandwidth


class Window(Protocol):
    """The latest speech of a stream, up to a number of frames."""

    def push(self, rows: Rows) -> None:
        """Add the newest frames. The oldest make room."""

    def evict(self, frames: int) -> None:
        """Drop the oldest."""

    def retract(self, frames: int) -> None:
        """Take back the newest, which turned out not to belong here."""

    def vector(self) -> Floats:
        """Of what it holds, which is never nothing."""


class Tally(Protocol):
    """A recording of any length, in bounded memory."""

    def push(self, rows: Rows) -> None: ...

    def vector(self) -> Floats: ...


class RunningFeatures(Features):
    """A kind gives `encode` and `describe`. It replaces `window` and `tally` only to be faster."""

    settings: RunningSettings

    @abstractmethod
    def encode(self, frames: Frames) -> Rows:
        """A row for each frame, whatever its neighbours. The frames' measures have the pauses between them."""

    def encode_on_all_cores(self, frames: Frames) -> Rows:
        """The same rows. A recording's frames come a minute at a time, and a large model's search is slow."""
        if (count := min(len(frames) // _THREAD_FRAMES, thread_count())) < 2:
            return self.encode(frames)
        size = -(-len(frames) // count)
        with ThreadPoolExecutor(count, "encode") as pool:
            pieces = (frames[start : start + size] for start in range(0, len(frames), size))
            return np.concatenate(list(pool.map(self.encode, pieces)))

    @abstractmethod
    def describe(self, rows: Rows) -> Floats:
        """The vector of some speech, from its rows in order."""

    def describe_unordered(self, values: Floats) -> Floats | None:
        """The vector of a profile's (n, 130) frames, which have no order and no measures. None if they give none."""
        return None

    @property
    def corpus_rms(self) -> float | None:
        """How loud the frames that it learnt from were, if that matters to it and is known."""
        return None

    def window(self, capacity_frames: int) -> Window:
        return _RowWindow(self, capacity_frames)

    def as_window(self, frames: Frames) -> Floats:
        """The vector that the gauge would have with this speech in its window."""
        window = self.window(len(frames))
        window.push(self.encode(frames))
        return window.vector()

    def tally(self) -> Tally:
        return _RowTally(self)

    @property
    def sample_rate(self) -> int:
        return self.settings.front_end.sample_rate

    def of_clip(self, samples: Floats) -> Floats | None:
        frames = frames_for_model(samples, self.settings.front_end, reads_narrowband=self.settings.reads_narrowband)
        return self.describe(self.encode(frames)) if len(frames) else None


class _RowWindow:
    def __init__(self, features: RunningFeatures, capacity_frames: int) -> None:
        self._features, self._capacity = features, capacity_frames
        self._rows: Rows = np.empty(0)

    def push(self, rows: Rows) -> None:
        self._rows = (np.concatenate([self._rows, rows]) if len(self._rows) else rows)[-self._capacity :]

    def evict(self, frames: int) -> None:
        self._rows = self._rows[frames:]

    def retract(self, frames: int) -> None:
        self._rows = self._rows[: len(self._rows) - frames]

    def vector(self) -> Floats:
        return self._features.describe(self._rows)


class _RowTally:
    def __init__(self, features: RunningFeatures) -> None:
        self._features = features
        self._rows: Rows = np.empty(0)
        self._sum, self._summed = np.zeros(features.size), 0

    def push(self, rows: Rows) -> None:
        self._rows = np.concatenate([self._rows, rows]) if len(self._rows) else rows
        while len(self._rows) >= 2 * _STRETCH_FRAMES:
            stretch, self._rows = np.split(self._rows, [_STRETCH_FRAMES])
            self._sum += len(stretch) * self._features.describe(stretch)
            self._summed += len(stretch)

    def vector(self) -> Floats:
        return (self._sum + len(self._rows) * self._features.describe(self._rows)) / (self._summed + len(self._rows))
