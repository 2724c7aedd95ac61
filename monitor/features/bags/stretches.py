"""Log-weighted bags of long speech.

Such a bag grows with its length. So speech is cut into stretches as long as a training clip, and their bags
are averaged.
"""

import numpy as np

from monitor.features.bags.histogram import Histogram
from monitor.features.bags.quantiser import Quantiser, weigh
from monitor.units import Floats, Ints


def clip_sized(quantiser: Quantiser, words: Ints, clip_frames: int) -> Floats:
    """The log-weighted bag of about a clip's frames, with counts scaled to the length of one."""
    return weigh(quantiser.count(words) * (clip_frames / len(words)), clip_frames, "log")


class StretchWindow:
    """Each whole stretch is weighed once, when it enters."""

    def __init__(self, histogram: Histogram, quantiser: Quantiser, clip_frames: int) -> None:
        self._histogram, self._quantiser, self._length = histogram, quantiser, clip_frames
        self._bags: dict[int, Floats] = {}  # by the number of their first frame
        self._sum = np.zeros(quantiser.word_count)

    def push(self, rows: Ints) -> None:
        self._histogram.push(rows)

    def evict(self, frames: int) -> None:
        self._histogram.evict(frames)

    def retract(self, frames: int) -> None:
        self._histogram.retract(frames)
        self._drop_outside()  # now, since their frames' numbers will be used again

    def vector(self) -> Floats:
        held, length = self._histogram, self._length
        self._drop_outside()
        for start in range(-(-held.start // length) * length, held.stop - length + 1, length):
            if start not in self._bags:
                self._bags[start] = clip_sized(self._quantiser, held.words(start, start + length), length)
                self._sum += self._bags[start]
        latest = clip_sized(self._quantiser, held.words(max(held.start, held.stop - length), held.stop), length)
        return (length * self._sum + (len(held) - length * len(self._bags)) * latest) / len(held)

    def _drop_outside(self) -> None:
        for start in list(self._bags):
            if not self._histogram.start <= start <= self._histogram.stop - self._length:
                self._sum -= self._bags.pop(start)


class StretchTally:
    """A recording that is no longer than a training clip is one bag, as it would be in training."""

    def __init__(self, quantiser: Quantiser, clip_frames: int, longest_clip_frames: int) -> None:
        self._quantiser, self._length, self._longest = quantiser, clip_frames, longest_clip_frames
        self._sum = np.zeros(quantiser.word_count)
        self._held: Ints = np.empty((0, quantiser.words_per_frame), np.int32)
        self._frames = 0

    def push(self, rows: Ints) -> None:
        self._frames += len(rows)
        self._held = np.concatenate([self._held, rows])
        while self._frames > self._longest and len(self._held) >= 2 * self._length:
            stretch, self._held = np.split(self._held, [self._length])
            self._sum += len(stretch) * clip_sized(self._quantiser, stretch, self._length)

    def vector(self) -> Floats:
        if self._frames <= self._longest:
            return weigh(self._quantiser.count(self._held), self._frames, "log")
        return (self._sum + len(self._held) * clip_sized(self._quantiser, self._held, self._length)) / self._frames
