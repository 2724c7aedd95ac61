"""The running histogram of the latest frames of speech."""

import numpy as np

from monitor.jit import kernel
from monitor.units import Ints


class Window:
    """Integer counts over a ring of words, so that nothing drifts and no cost grows with the length.

    Frames are numbered as they enter; the window holds those from `start` up to `stop`.
    """

    def __init__(self, capacity_frames: int, words_per_frame: int, word_count: int) -> None:
        self.capacity_frames = capacity_frames
        self.counts = np.zeros(word_count, np.int32)
        self.start = self.stop = 0
        self._ring = np.zeros((capacity_frames, words_per_frame), np.int32)
        self._times = np.zeros(capacity_frames, np.int64)

    def __len__(self) -> int:
        return self.stop - self.start

    def push(self, words: Ints, time: int) -> None:
        """Add (n, words_per_frame) words heard at `time`; the oldest frames make room."""
        self.start = _push(self.counts, self._ring, self._times, self.start, self.stop, words, time)
        self.stop += len(words)

    def expire(self, time: int) -> None:
        """Evict the frames heard before `time`."""
        self.start = _expire(self.counts, self._ring, self._times, self.start, self.stop, time)

    def retract(self, frames: int) -> None:
        """Take back the newest frames, which turned out not to belong here."""
        stop = max(self.start, self.stop - frames)
        np.subtract.at(self.counts, self.words(stop, self.stop).ravel(), np.int32(1))
        self.stop = stop

    def words(self, start: int, stop: int) -> Ints:
        """The words of the frames numbered from `start` up to `stop`."""
        return self._ring[np.arange(start, stop) % self.capacity_frames]


@kernel
def _push(counts: Ints, ring: Ints, times: Ints, start: int, stop: int, words: Ints, time: int) -> int:
    for frame in range(len(words)):
        slot = (stop + frame) % len(ring)
        if stop + frame - start == len(ring):
            start += 1
            for column in range(ring.shape[1]):
                counts[np.uint32(ring[slot, column])] -= 1
        times[slot] = time
        for column in range(ring.shape[1]):
            ring[slot, column] = words[frame, column]
            counts[np.uint32(words[frame, column])] += 1
    return start


@kernel
def _expire(counts: Ints, ring: Ints, times: Ints, start: int, stop: int, time: int) -> int:
    while start < stop and times[start % len(ring)] < time:
        for column in range(ring.shape[1]):
            counts[ring[start % len(ring), column]] -= 1
        start += 1
    return start
