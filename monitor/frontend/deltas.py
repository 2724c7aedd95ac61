"""Regression deltas. openSMILE's own shrink as a stream goes on, for the six voicing LLDs."""

import numpy as np

from monitor.jit import kernel
from monitor.units import LLD_COUNT, Floats

REACH = 2  # frames on each side


class Deltas:
    """(n, 65) LLDs to (n, 130) frames. Latency: two frames. The stream's ends are repeated outward."""

    def __init__(self) -> None:
        self._held: Floats = np.empty((0, LLD_COUNT), np.float32)

    def push(self, llds: Floats, *, last: bool = False) -> Floats:
        before = self._held if len(self._held) else llds[:1].repeat(REACH, axis=0)
        rows = np.concatenate([before, llds])
        if last:
            rows = np.concatenate([rows, rows[-1:].repeat(REACH, axis=0)])
        self._held = rows[-2 * REACH :]
        frames = np.empty((max(0, len(rows) - 2 * REACH), 2 * LLD_COUNT), np.float32)
        _append_deltas(rows, frames)
        return frames


def with_deltas(llds: Floats) -> Floats:
    """The same for a whole clip."""
    return Deltas().push(llds, last=True)


@kernel
def _append_deltas(rows: Floats, frames: Floats) -> None:
    for at in range(len(frames)):
        for lld in range(LLD_COUNT):
            near, far = rows[at + 3, lld] - rows[at + 1, lld], rows[at + 4, lld] - rows[at, lld]
            frames[at, lld] = rows[at + 2, lld]
            frames[at, LLD_COUNT + lld] = (near + far + far) * np.float32(0.1)
