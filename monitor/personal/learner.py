"""Sums up the first speech of each day, for the baseline to learn from on later days."""

from statistics import fmean

from msgspec import structs

from monitor.admission.stage import Decision
from monitor.audio.devices import same_microphone
from monitor.features.markers import MarkerFeatures
from monitor.frontend.frames import NO_FRAMES, Frames, joined
from monitor.model.model import Model
from monitor.personal.baseline import variation_of
from monitor.personal.days import Day, Summary
from monitor.personal.profile import Profile
from monitor.personal.voiceprint import Voice, Voiceprint, space_digest
from monitor.units import FRAME_RATE

_STRETCH_FRAMES = 20 * FRAME_RATE
_LEAST_FRAMES = 8 * FRAME_RATE  # of the last stretch
_DOUBTFUL_FRAMES = 5 * FRAME_RATE  # the newest speech may yet be retracted
_MAX_STRETCHES = 30  # of a day
_FRESH_SECONDS = 3 * 3600  # later in a day, its user may be tiring
_RUN = 3  # stretches: those before an alert, and those that are held against the day's first
_RISE_DEVIATIONS = 3.0
_SAVE_SECONDS = 600  # of a day that has only gone on


class Learner:
    """Takes the admitted speech of one microphone, and keeps its `Day` in the profile.

    A day stops learning for good at an alert, or when the voice grows clearly drowsier than it began.
    """

    def __init__(self, model: Model, profile: Profile, microphone: str) -> None:
        self._model, self._profile, self._microphone = model, profile, microphone
        self._markers = MarkerFeatures.beside(model.for_gauge())
        self.voiceprint: Voiceprint | None = None  # speech that is not clearly this voice is not learnt
        self.day: Day | None = None
        self._saved: Day | None = None
        self._frames = NO_FRAMES
        self._voice: Voice | None = None

    def hear(self, decision: Decision, time: float, *, alert: bool) -> None:
        """`time` is in seconds since 1970."""
        if len(decision.entered):
            if self.day is None or not self.day.holds(time):
                self.finish()
                self._begin(time)
            assert self.day is not None
            self.day = structs.replace(self.day, last_speech=max(time, self.day.last_speech))
        day = self.day
        if day is None or day.closed or len(day.summaries) >= _MAX_STRETCHES or time - day.start >= _FRESH_SECONDS:
            return
        if alert:
            self.day, self._frames = structs.replace(day, summaries=day.summaries[:-_RUN], closed=True), NO_FRAMES
        else:
            frames = joined([self._frames, decision.entered])
            self._frames = frames[: max(0, len(frames) - decision.retracted)]
            if len(self._frames) >= _STRETCH_FRAMES + _DOUBTFUL_FRAMES:
                self._learn(self._frames[:_STRETCH_FRAMES])
                self._frames = self._frames[_STRETCH_FRAMES:]

    def save(self, *, now: bool = False) -> None:
        """Store the day if it has news. Raises `SleepgaugeError` if the profile cannot be written."""
        day, saved = self.day, self._saved
        if day is None or day == saved or not (day.summaries or day.closed):
            return
        same = saved and (saved.start, saved.summaries, saved.closed) == (day.start, day.summaries, day.closed)
        if now or not saved or not same or day.last_speech - saved.last_speech > _SAVE_SECONDS:
            self._profile.keep_day(day)
            self._saved = day

    def finish(self) -> None:
        """Learn from the speech that is left, and store the day."""
        frames, self._frames = self._frames, NO_FRAMES
        if len(frames) >= _LEAST_FRAMES and self.day and not self.day.closed:
            self._learn(frames)
        self.save(now=True)

    def _begin(self, time: float) -> None:
        own = (day for day in self._profile.days() if same_microphone(day.microphone, self._microphone))
        self._saved, self._voice = next((day for day in own if day.holds(time)), None), None
        self.day = self._saved or Day(time, time, self._microphone, self._model.digest, space_digest())
        if self.day.model != self._model.digest:  # its values could not be pooled with this model's
            self.day = structs.replace(self.day, closed=True)

    def _learn(self, frames: Frames) -> None:
        assert self.day is not None
        voice = Voice.of(frames.values)
        if self.voiceprint and not self.voiceprint.is_surely(voice):
            return
        value = self._model.unclipped_value([kind.as_window(frames) for kind in self._model.running])
        summary = Summary(len(frames) / FRAME_RATE, round(value, 3), self._markers.of_frames(frames))
        if any(summary in day.summaries for day in (self.day, *self._profile.days())):  # the same recording again
            return
        summaries = (*self.day.summaries, summary)
        if _has_risen(summaries, variation_of(self._model).per_second):
            self.day = structs.replace(self.day, summaries=summaries[:-_RUN], closed=True)
            return
        self._voice = self._voice + voice if self._voice else voice
        direction = tuple(self._voice.direction.astype(float).round(4).tolist())
        self.day = structs.replace(self.day, summaries=summaries, voice=direction, voice_space=space_digest())


def _has_risen(summaries: tuple[Summary, ...], per_second: float) -> bool:
    first, latest = summaries[:-_RUN][: 2 * _RUN], summaries[-_RUN:]
    if not first:
        return False
    variance = sum(per_second / sum(one.seconds for one in some) for some in (first, latest))
    rise = fmean(one.value for one in latest) - fmean(one.value for one in first)
    return bool(rise > _RISE_DEVIATIONS * variance**0.5)
