"""Whether speech is too poor to read. The limits lie where readings start to shift: see the model card."""

from monitor.frontend.level import CLIPPED_SHARE, PEAK_TO_FLOOR_DB, TREBLE_SHARE
from monitor.units import Floats

MIN_FRAMES = 50  # less speech than this says nothing about its quality
_MAX_CLIPPED_SHARE = 0.08
_MIN_PEAK_TO_FLOOR_DB = 19.0
_MIN_TREBLE_SHARE = 1e-7  # power above 5 kHz over that of the loudest syllable


def is_narrowband(marks: Floats) -> bool:
    return bool(marks[:, TREBLE_SHARE].mean() < _MIN_TREBLE_SHARE)


def fault(marks: Floats, *, reads_narrowband: bool) -> str | None:
    """The state that names what is wrong with these frames of speech, if anything is."""
    if len(marks) < MIN_FRAMES:
        return None
    means = marks.sum(axis=0) / len(marks)
    if means[PEAK_TO_FLOOR_DB] < _MIN_PEAK_TO_FLOOR_DB:
        return "noisy"
    if means[CLIPPED_SHARE] > _MAX_CLIPPED_SHARE:
        return "clipping"
    if not reads_narrowband and is_narrowband(marks):
        return "narrowband"
    return None
