"""The measures of the waveform by which admission tells how good the sound is."""

import numpy as np

from monitor.frontend.activity import AWAKE, Placed
from monitor.frontend.frames import MEASURES
from monitor.jit import kernel
from monitor.units import FRAME_SAMPLES, Floats, Records

_FLAT_TOP = 0.8  # samples beyond this share of the widest recent swing count as clipped
_MOST_PEAK_TO_FLOOR_DB = 60.0  # so that digital silence does not outweigh everything in a mean


def measure(placed: Placed) -> Records:
    """(n,) of `MEASURES`. The gate fills in `decided`, `pause_frames` and `distortion`."""
    measures = np.zeros(len(placed.raw), MEASURES)
    _measure(placed.raw, placed.surroundings, measures)
    return measures


@kernel
def _measure(raw: Floats, surroundings: Records, measures: Records) -> None:
    for frame in range(len(raw)):
        around, found = surroundings[frame], measures[frame]
        found["time"], found["zone"] = around["time"], around["zone"]
        if around["zone"] < AWAKE:
            continue
        clipped, top, offset = 0, _FLAT_TOP * around["widest_swing"], around["offset"]
        for at in range(FRAME_SAMPLES):
            clipped += abs(raw[frame, at] - offset) > top
        found["clipped_share"] = clipped / FRAME_SAMPLES
        found["peak_to_floor_db"] = min(10 * np.log10(around["peak"] / around["floor"]), _MOST_PEAK_TO_FLOOR_DB)
        found["treble_share"] = around["treble"] / around["peak"]
