"""The admission stage: at each tick, which speech enters the window and which leaves it."""

from collections import deque
from dataclasses import dataclass

from monitor.admission.probation import FIRST_CREDIT_FRAMES, Probation
from monitor.admission.quality import JUDGED_AGE_FRAMES, QualityCheck
from monitor.admission.speaker import SpeakerFilter
from monitor.admission.ticks import Tick
from monitor.frontend.frames import NO_FRAMES, Frames
from monitor.units import FRAME_RATE

WINDOW_SECONDS = 20.0  # unless the user chooses another
MIN_SPEECH_SECONDS = 3  # for a reading
MAX_AGE_SECONDS = 300  # older frames leave the window
SILENCE_SECONDS = 15  # after this long without speech there is no value
_REFUSAL_SHOWN_FRAMES = 5 * FRAME_RATE  # after its speech


@dataclass(frozen=True, slots=True)
class Decision:
    """What happens to the window at a tick, in this order: the `evicted` oldest frames leave, `entered` come in
    (and push out the oldest, if it is full), and the `retracted` newest are taken back.

    `state` is "ok" if the `held` frames that it then has deserve a reading.
    """

    time: int
    state: str
    evicted: int
    entered: Frames
    retracted: int
    held: int
    heard: int  # frames of speech at this tick, entered or not
    refusal: str | None  # why they stayed out


class Admission:
    """Keeps out speech that is too poor, too scattered or someone else's. Step: one tick.

    A fault shows only after some seconds, so the speech that led to a refusal is retracted.
    """

    def __init__(
        self,
        capacity_frames: int,
        *,
        reads_narrowband: bool,
        speaker_filter: SpeakerFilter | None = None,
        first_credit_frames: float = FIRST_CREDIT_FRAMES,
    ) -> None:
        self._capacity = capacity_frames
        self._quality = QualityCheck(reads_narrowband=reads_narrowband)
        self.speaker_filter = speaker_filter
        self.probation = Probation(first_credit_frames)
        self._entries: deque[tuple[int, int]] = deque()  # of the window: a tick's time, and its frames
        self._held = 0
        self._doubtful = 0  # the newest frames of the window, which the next refusal would be about too
        self._refusal: str | None = None
        self._speech_time = -JUDGED_AGE_FRAMES

    def decide(self, tick: Tick) -> Decision:
        evicted = self._expire(tick.time - MAX_AGE_SECONDS * FRAME_RATE)
        refusal = self._judge(tick)
        entered = NO_FRAMES if refusal else tick.frames
        least = MIN_SPEECH_SECONDS * FRAME_RATE
        first = self._held - self.probation.frames < min(least, self._capacity // 2)
        retracted = 0
        if refusal:
            retracted, self._doubtful = self._doubtful, 0
            self.probation.frames = max(0, self.probation.frames - retracted)
        elif len(entered):
            self._enter(tick.time, len(entered))
            self._doubtful = min(self._doubtful + len(entered), self._quality.judged_frames)
        if failed := self.probation.update(tick.time, len(entered), first=first):
            self._doubtful = max(0, self._doubtful - failed)
        retracted = self._retract(retracted + failed)

        passed = self.probation.passed_time
        enough = passed is not None and tick.time - passed < SILENCE_SECONDS * FRAME_RATE and self._held >= least
        state = tick.state or refusal or ("ok" if enough else "listening")
        heard = len(tick.frames)
        return Decision(tick.time, state, evicted, entered, retracted, self._held, heard, refusal if heard else None)

    def _judge(self, tick: Tick) -> str | None:
        """The state that names why this tick's speech, or the latest speech, is refused."""
        if tick.time - self._speech_time > JUDGED_AGE_FRAMES:
            self._doubtful = 0
        if not len(tick.frames):
            return self._refusal if tick.time - self._speech_time <= _REFUSAL_SHOWN_FRAMES else None
        self._speech_time, self._refusal = tick.time, self._quality.fault(tick)
        if not self._refusal and self.speaker_filter and self.speaker_filter.is_other(tick.frames, tick.time):
            self._refusal = "other_voice"
        return self._refusal

    def _enter(self, time: int, frames: int) -> None:
        self._entries.append((time, frames))
        self._held += frames
        while (excess := self._held - self._capacity) > 0:
            time, frames = self._entries.popleft()
            self._held -= min(frames, excess)
            if frames > excess:
                self._entries.appendleft((time, frames - excess))

    def _expire(self, time: int) -> int:
        before = self._held
        while self._entries and self._entries[0][0] < time:
            self._held -= self._entries.popleft()[1]
        return before - self._held

    def _retract(self, wanted: int) -> int:
        wanted = left = min(wanted, self._held)
        while left > 0:
            time, frames = self._entries.pop()
            if frames > left:
                self._entries.append((time, frames - left))
            left -= frames
        self._held -= wanted
        return wanted
