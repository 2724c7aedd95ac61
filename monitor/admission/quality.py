"""Whether speech is too poor to read. The limits lie where readings start to shift: see the model card."""

from collections import deque
from typing import NamedTuple

from monitor.admission.ticks import Tick
from monitor.frontend.frames import joined_measures
from monitor.units import FRAME_RATE, Records

_JUDGED_FRAMES = 300  # of the latest speech
JUDGED_AGE_FRAMES = 8 * FRAME_RATE
_MIN_FRAMES = 50  # less speech than this says nothing about its quality
_MIN_DISTORTED_FRAMES = 150  # the first steps of a sound have too little behind them
_MAX_DISTORTION, _DISTORTION_DOUBT = -0.75, 1.2  # log odds; `python -m benchmarks.rooms devel` shows their effect
_DISTORTION_FRAMES, _DISTORTION_AGE_FRAMES = 1000, 30 * FRAME_RATE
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
    return "distorted" if _is_distorted(float(measures["distortion"].sum()), count) else None


def _is_distorted(total: float, frames: int) -> bool:
    """The more speech there is to go by, the less benefit of the doubt it gets."""
    if frames < _MIN_DISTORTED_FRAMES:
        return False
    return bool(total / frames > _MAX_DISTORTION + _DISTORTION_DOUBT * (_MIN_DISTORTED_FRAMES / frames) ** 0.5)


class _Distortion(NamedTuple):
    """Of one tick. `total` is summed over its `frames`."""

    time: int
    frames: int
    total: float


class QualityCheck:
    """Judges the last three seconds of speech. `judged_frames` is how many that was."""

    def __init__(self, *, reads_narrowband: bool) -> None:
        self._reads_narrowband = reads_narrowband
        self._recent: deque[Tick] = deque()
        self._distortion: deque[_Distortion] = deque()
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
        lasting = self._has_lasting_distortion(tick)
        return fault(measures, reads_narrowband=self._reads_narrowband) or ("distorted" if lasting else None)

    def _has_lasting_distortion(self, tick: Tick) -> bool:
        """Over three seconds alone, speech near the limit would pass now and then, and read worst of all."""
        recent = self._distortion
        recent.append(_Distortion(tick.time, len(tick.frames), float(tick.frames.measures["distortion"].sum())))
        frames = sum(one.frames for one in recent)
        while frames - recent[0].frames >= _DISTORTION_FRAMES or tick.time - recent[0].time > _DISTORTION_AGE_FRAMES:
            frames -= recent.popleft().frames
        return _is_distorted(sum(one.total for one in recent), frames)
