"""Compiles every kernel of the live path, so that no audio is lost while the compiler works."""

import numpy as np

from monitor.audio.convert import Converter
from monitor.frontend.deltas import with_deltas
from monitor.frontend.gate import bundled_weights, statistics
from monitor.frontend.level import Leveller
from monitor.frontend.smile import LldStream
from monitor.units import FRAME_SAMPLES, LLD_COUNT, SAMPLE_RATE
from monitor.words.search import nearest, pack
from monitor.words.window import Window


def warm_up() -> None:
    """Takes seconds on a first run, and a moment once numba has its cache."""
    samples = Converter(SAMPLE_RATE).push(np.zeros((2 * FRAME_SAMPLES, 2), np.float32))
    Leveller(normalise=True).push(samples)
    frames = with_deltas(np.ones((4, LLD_COUNT), np.float32))
    statistics(frames, np.array([4]))
    bundled_weights()
    LldStream("ComParE_2016").close()
    window = Window(4, 2, 4)
    window.push(nearest(frames, pack(frames[None]), 2).reshape(4, 2), 0)
    window.expire(1)
