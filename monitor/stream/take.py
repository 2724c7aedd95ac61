"""Speech gathered from a running gauge, for a calibration or a check-in."""

from monitor.admission.stage import Decision
from monitor.frontend.frames import NO_FRAMES, Frames, joined
from monitor.units import FRAME_RATE

CALIBRATION_SECONDS, CHECKIN_SECONDS = 30, 20
_LONGEST_PAUSE_FRAMES = FRAME_RATE  # that counts as part of talking


class Take:
    """The next `seconds` of talk that the gauge admits. It waits through silence, noise and other voices."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.frames: Frames = NO_FRAMES
        self.heard_seconds = 0.0

    @property
    def is_complete(self) -> bool:
        return self.heard_seconds >= self.seconds

    def hear(self, decision: Decision) -> None:
        if not self.is_complete:
            frames = joined([self.frames, decision.entered])
            self.frames = frames[: max(0, len(frames) - decision.retracted)]
            pauses = self.frames.measures["pause_frames"][1:].clip(max=_LONGEST_PAUSE_FRAMES).sum()
            self.heard_seconds = (len(self.frames) + int(pauses)) / FRAME_RATE
