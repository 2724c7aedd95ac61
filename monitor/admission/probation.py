"""Holds new frames on probation until there are enough, close enough together, to be someone talking."""

FIRST_CREDIT_FRAMES = 200.0  # needed before there is any reading
_LATER_CREDIT_FRAMES = 70.0
_LEAK = 0.15  # speech fills more than this share of the time; false detections do not


class Probation:
    """Each frame earns a credit, and credit leaks with time. So scattered false detections never add up."""

    def __init__(self, first_credit_frames: float = FIRST_CREDIT_FRAMES) -> None:
        self.frames = 0  # on probation: the newest of the window
        self.passed_time: int | None = None  # when speech last passed
        self._first_credit = first_credit_frames
        self._credit = 0.0
        self._time = 0

    def update(self, time: int, frames: int, *, first: bool) -> int:
        """Count a tick's frames. Returns how many frames have failed their probation."""
        needed = self._first_credit if first else min(self._first_credit, _LATER_CREDIT_FRAMES)
        self._credit = min(max(self._credit - _LEAK * (time - self._time), 0) + frames, needed)
        self._time = time
        self.frames += frames
        if frames and self._credit == needed:
            self.frames, self.passed_time = 0, time
        if self._credit > 0:
            return 0
        failed, self.frames = self.frames, 0
        return failed
