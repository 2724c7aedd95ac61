"""LLDs of a recording on every core: it is cut into stretches, and each gets an openSMILE of its own.

openSMILE's memory is short, so a stretch that starts a little early gives nearly the frames of one long stream. Where
the cuts lie depends only on the audio, so the result does not depend on the number of cores.
"""

import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from monitor.frontend.smile.llds import LAG_FRAMES, llds_of
from monitor.units import FRAME_RATE, FRAME_SAMPLES, LLD_COUNT, Floats

_STRETCH_FRAMES = 60 * FRAME_RATE
_LEAD_FRAMES = 150  # by then the RASTA filter, which remembers longest, is within a ten-thousandth
_MOST_THREADS = 8  # beyond this the rest of the path is the limit
_NO_LLDS: Floats = np.empty((0, LLD_COUNT), np.float32)


def thread_count() -> int:
    return min(os.process_cpu_count() or 1, _MOST_THREADS)


class BulkLlds:
    """Takes the place of an `LldStream` where latency does not matter. It holds a minute or two for each thread."""

    def __init__(self, feature_set: str) -> None:
        self._feature_set, self._threads = feature_set, thread_count()
        self._pool = ThreadPoolExecutor(self._threads, "opensmile")
        self._running: deque[Future[Floats]] = deque()
        self._held: list[Floats] = []
        self._lead = 0  # frames at the start of what is held, whose LLDs come from the stretch before

    def push(self, samples: Floats, *, wait: bool = True) -> Floats:
        """Whole frames. A push without any is a silence: what came before it need wait for no more."""
        self._held.append(samples)
        frames = sum(map(len, self._held)) // FRAME_SAMPLES
        if frames >= (_STRETCH_FRAMES if len(samples) else self._lead + LAG_FRAMES + 1):
            held, stop = np.concatenate(self._held), frames - LAG_FRAMES
            self._running.append(self._pool.submit(self._describe, held, self._lead, stop))
            self._lead = min(stop, _LEAD_FRAMES)
            self._held = [held[(stop - self._lead) * FRAME_SAMPLES :]]
        if self._running and (len(self._running) > self._threads or self._running[0].done()):
            return self._running.popleft().result()
        return _NO_LLDS

    def flush(self) -> Floats:
        """End the stream, and return its last frames."""
        held = np.concatenate(self._held)
        last = self._pool.submit(self._describe, held, self._lead, None) if self._running else None
        parts = [future.result() for future in self._running]
        parts.append(last.result() if last else self._describe(held, self._lead, None))
        self.close()
        return np.concatenate(parts)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _describe(self, samples: Floats, start: int, stop: int | None) -> Floats:
        return llds_of(samples, self._feature_set)[start:stop]
