"""What keeps speech out of the window: poor sound, another voice, or too little of it to be speech."""

from collections import deque

import numpy as np

from monitor.frontend import quality
from monitor.personal.voiceprint import VoiceJudge
from monitor.stream.ticks import Tick
from monitor.units import FRAME_RATE

_CONTEXT_FRAMES = 300  # of speech, on which quality is judged
_CONTEXT_AGE_FRAMES = 8 * FRAME_RATE
_VERDICT_FRAMES = 5 * FRAME_RATE  # how long a refusal stays on show after its speech

LEAK = 0.15  # speech fills more than this share of the time; false detections do not
_FIRST_CREDIT_FRAMES = 200  # before there is any reading
_LATER_CREDIT_FRAMES = 70


class Screen:
    """Judges the last three seconds of speech at each tick."""

    def __init__(self, *, reads_narrowband: bool) -> None:
        self.judge: VoiceJudge | None = None
        self._reads_narrowband = reads_narrowband
        self._recent: deque[Tick] = deque()
        self._refusal: str | None = None
        self.judged_frames = 0

    def refusal(self, tick: Tick) -> str | None:
        """The state that names why this tick's speech, or the latest speech, is refused."""
        recent = self._recent
        if not len(tick.frames):
            if recent and tick.time - recent[-1].time > _CONTEXT_AGE_FRAMES:
                self.judged_frames = 0
            return self._refusal if recent and tick.time - recent[-1].time <= _VERDICT_FRAMES else None
        recent.append(tick)
        held = sum(len(one.frames) for one in recent)
        while held - len(recent[0].frames) >= _CONTEXT_FRAMES or tick.time - recent[0].time > _CONTEXT_AGE_FRAMES:
            held -= len(recent.popleft().frames)
        marks = np.concatenate([one.marks for one in recent])
        self.judged_frames = held
        self._refusal = quality.fault(marks, reads_narrowband=self._reads_narrowband)
        if not self._refusal and self.judge and self.judge.is_other(tick.frames, tick.time):
            self._refusal = "other_voice"
        return self._refusal


class Trust:
    """Holds new frames on probation until there are enough, close enough together, to be someone talking.

    Each frame earns a credit, and credit leaks with time. So scattered false detections never add up.
    """

    def __init__(self) -> None:
        self.on_probation = 0  # the newest frames of the window
        self.last_speech_time = -np.inf
        self._credit = 0.0
        self._time = 0

    def update(self, time: int, frames: int, *, first: bool) -> int:
        """Count a tick's frames. Returns how many frames have failed their probation."""
        needed = _FIRST_CREDIT_FRAMES if first else _LATER_CREDIT_FRAMES
        self._credit = min(max(self._credit - LEAK * (time - self._time), 0) + frames, needed)
        self._time = time
        self.on_probation += frames
        if frames and self._credit == needed:
            self.on_probation, self.last_speech_time = 0, time
        if self._credit > 0:
            return 0
        failed, self.on_probation = self.on_probation, 0
        return failed
