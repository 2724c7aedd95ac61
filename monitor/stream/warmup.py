"""Compiles every kernel of the live path, so that no audio is lost while the compiler works."""

from contextlib import closing

import numpy as np

from monitor.audio.convert import Converter
from monitor.features.bags.histogram import Histogram
from monitor.features.bags.search import nearest, pack
from monitor.features.markers import SPEECH_MARKERS
from monitor.frontend.chain import Describer
from monitor.frontend.deltas import with_deltas
from monitor.frontend.frames import unbroken
from monitor.frontend.gate import bundled_weights, statistics
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.units import FRAME_SAMPLES, LLD_COUNT, SAMPLE_RATE


def warm_up() -> None:
    """Takes seconds on a first run, and a moment once numba has its cache."""
    with closing(Describer(SPEECH_FRONT_END)) as describer:
        describer.push(Converter(SAMPLE_RATE).push(np.zeros((2 * FRAME_SAMPLES, 2), np.float32)))
    frames = with_deltas(np.ones((64, LLD_COUNT), np.float32))
    statistics(frames, np.array([4]))
    bundled_weights()
    histogram = Histogram(4, 2, 4)
    histogram.push(nearest(frames, pack(frames[None]), 2).reshape(-1, 2))
    histogram.evict(1)
    SPEECH_MARKERS.of_frames(unbroken(frames))
