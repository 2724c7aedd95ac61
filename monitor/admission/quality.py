"""Whether speech is too poor to read. The limits lie where readings start to shift: see the model card."""

from collections import deque

from monitor.admission.ticks import Tick
from monitor.frontend.frames import joined_measures
from monitor.units import FRAME_RATE, Records

_JUDGED_FRAMES = 300  # of the latest speech
JUDGED_AGE_FRAMES = 8 * FRAME_RATE
_MIN_FRAMES = 50  # less speech than this says nothing about its quality
_MAX_CLIPPED_SHARE = 0.08
_MIN_PEAK_TO_FLOOR_DB = 19.0
_MIN_TREBLE_SHARE = 1e-7


def fault(measures: Records, *, reads_narrowband: bool) -> str | None:
    """The state that names what is wrong with these frames of speech, if anything is."""
    if (count := len(measures)) < _MIN_FRAMES:
        return None
    if measures["peak_to_floor_db"].sum() / count < _MIN_PEAK_TO_FLOOR_DB:
        return "noisy"
    if measures["clipped_share"].sum() / count > _MAX_CLIPPED_SHARE:
        return "clipping"
    if not reads_narrowband and measures["treble_share"].sum() / count < _MIN_TREBLE_SHARE:
        return "narrowband"
    return None


class QualityCheck:
    """Judges the last three seconds of speech. `judged_frames` is how many that was."""

    def __init__(self, *, reads_narrowband: bool) -> None:
        self._reads_narrowband = reads_narrowband
        self._recent: deque[Tick] = deque()
        self.judged_frames = 0

    def fault(self, tick: Tick) -> str | None:
        """For a tick that has speech."""
        recent = self._recent
        recent.append(tick)
        self.judged_frames += len(tick.frames)
        while (
            self.judged_frames - len(recent[0].frames) >= _JUDGED_FRAMES
            or tick.time - recent[0].time > JUDGED_AGE_FRAMES
        ):
            self.judged_frames -= len(recent.popleft().frames)
        measures = joined_measures([one.frames.measures for one in recent])
        return fault(measures, reads_narrowband=self._reads_narrowband)
