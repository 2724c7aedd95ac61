"""The running histogram of the latest frames of speech."""

import numpy as np

from monitor.jit import kernel
from monitor.units import Floats, Ints


class Histogram:
    """Integer counts over a ring of words, so that nothing drifts and no cost grows with the length.

    Frames are numbered as they enter; it holds those from `start` up to `stop`.
    """

    def __init__(self, capacity_frames: int, words_per_frame: int, word_count: int) -> None:
        self.counts = np.zeros(word_count, np.int32)
        self.start = self.stop = 0
        self._ring = np.zeros((capacity_frames, words_per_frame), np.int32)

    def __len__(self) -> int:
        return self.stop - self.start

    def push(self, rows: Ints) -> None:
        """Add (n, words_per_frame) words; the oldest frames make room."""
        self.start = _push(self.counts, self._ring, self.start, self.stop, rows)
        self.stop += len(rows)

    def evict(self, frames: int) -> None:
        _uncount(self.counts, self._ring, self.start, self.start + frames)
        self.start += frames

    def retract(self, frames: int) -> None:
        _uncount(self.counts, self._ring, self.stop - frames, self.stop)
        self.stop -= frames

    def vector(self) -> Floats:
        """The counts for each frame."""
        return self.counts * (1 / len(self))

    def words(self, start: int, stop: int) -> Ints:
        """The words of the frames numbered from `start` up to `stop`."""
        return self._ring[np.arange(start, stop) % len(self._ring)]


@kernel
def _uncount(counts: Ints, ring: Ints, start: int, stop: int) -> None:
    for frame in range(start, stop):
        for word in ring[frame % len(ring)]:
            counts[np.uint32(word)] -= 1


@kernel
def _push(counts: Ints, ring: Ints, start: int, stop: int, words: Ints) -> int:
    for frame in range(len(words)):
        slot = (stop + frame) % len(ring)
        if stop + frame - start == len(ring):
            _uncount(counts, ring, start, start + 1)
            start += 1
        for column in range(ring.shape[1]):
            ring[slot, column] = words[frame, column]
            counts[np.uint32(words[frame, column])] += 1
    return start
