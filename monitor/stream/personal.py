"""A profile's part in a run: adapting to it, noticing its changes, and learning for it."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from monitor.admission.stage import Decision
from monitor.errors import SleepgaugeError
from monitor.model.model import Model
from monitor.personal.adapt import adapt
from monitor.personal.adapted import AdaptedModel
from monitor.personal.learner import Learner
from monitor.personal.profile import RECORDING, Profile
from monitor.personal.voice_filter import VoiceFilter
from monitor.storage.database import BusyError
from monitor.units import FRAME_RATE

_WATCH_SECONDS = 2  # of stream, between two looks at the profile's file
_MUTED_FRAMES, _MUTED_SHARE = 60 * FRAME_RATE, 0.9
_LEAST_MUTED_SPEECH_FRAMES = 15 * FRAME_RATE

type Tell = Callable[[str], None]


class _Speech(NamedTuple):
    """Of one tick."""

    time: int
    frames: int
    is_other: bool


class PersonalRun:
    """Once a run is under way, trouble with the profile's file is told and does not end it."""

    def __init__(self, model: Model, profile: Profile, *, learn: bool, any_voice: bool) -> None:
        self._model, self._profile = model, profile
        self._learn, self._any_voice = learn, any_voice
        self._learner: Learner | None = None
        self._adapted, self._microphone = AdaptedModel(model), RECORDING
        self._entries: list[int] = []
        self._stamp: object = None
        self._watched = 0.0
        self.outdated = False
        self._trouble = ""
        self._recent: deque[_Speech] = deque()
        self.mutes_everyone = False

    def adapt(self, microphone: str | None, now: float, tell: Tell | None = None) -> AdaptedModel:
        with self._surviving(tell):
            if self._learner and (microphone or RECORDING) != self._microphone:
                learner, self._learner = self._learner, None
                learner.finish()
            self._microphone, self.outdated = microphone or RECORDING, False
            self._stamp, self._entries = self._file_stamp(), _entry_numbers(self._profile)
            self._adapted = adapt(self._model, self._profile, microphone, now)
            if not (self._learn and self._adapted.baseline):
                self._learner = None
            elif self._learner is None:
                self._learner = Learner(self._model, self._profile.impatient(), self._microphone)
            if self._learner:
                self._learner.voiceprint = self._adapted.voiceprint
        note = self._adapted.note
        if self._learner:
            note = f"{note} The profile keeps a summary of each day's first minutes, to learn your usual.".strip()
        return replace(self._adapted, note=note, voiceprint=None if self._any_voice else self._adapted.voiceprint)

    def is_outdated(self, stream_seconds: float, tell: Tell) -> bool:
        """Whether `adapt` would give something new."""
        if stream_seconds - self._watched >= _WATCH_SECONDS:
            self._watched = stream_seconds
            with self._surviving(tell):
                if self._learner:
                    self._learner.save()
                if self._stamp != (stamp := self._file_stamp()):
                    with suppress(BusyError):  # it may be in the middle of that change; the next look will tell
                        changed, self._stamp = _entry_numbers(self._profile.impatient()) != self._entries, stamp
                        return changed or self.outdated
        return self.outdated

    def learn(self, decision: Decision, time: float, tell: Tell, *, alert: bool) -> None:
        if learner := self._learner:
            day = learner.day
            with self._surviving(tell):
                learner.hear(decision, time, alert=alert)
            self.outdated |= bool(day and learner.day and learner.day.start != day.start)

    def confirm(self, voice_filter: VoiceFilter) -> None:
        voice_filter.confirm()
        self._recent.clear()
        self.mutes_everyone = False

    def finish(self, tell: Tell) -> None:
        if self._learner:
            with self._surviving(tell):
                self._learner.finish()

    def count_refusals(self, decision: Decision, tell: Tell) -> None:
        if not decision.heard:
            return
        recent, time = self._recent, decision.time
        recent.append(_Speech(time, decision.heard, decision.refusal == "other_voice"))
        while len(recent) > 1 and time - recent[1].time >= _MUTED_FRAMES:
            recent.popleft()
        refused = sum(one.frames for one in recent if one.is_other) if recent[-1].is_other else 0
        enough = max(_LEAST_MUTED_SPEECH_FRAMES, _MUTED_SHARE * sum(one.frames for one in recent))
        before = self.mutes_everyone
        self.mutes_everyone = refused >= enough and time - recent[0].time >= _MUTED_FRAMES
        if self.mutes_everyone and not before:
            tell(
                f"For a minute, nearly all speech has sounded unlike '{self._profile.name}' and was left out. "
                "If it is you, press m in the gauge, or start again with --any-voice."
            )

    def _file_stamp(self) -> object:
        try:
            status = self._profile.path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size

    @contextmanager
    def _surviving(self, tell: Tell | None) -> Iterator[None]:
        try:
            yield
        except SleepgaugeError as error:
            if tell is None:
                raise
            if self._trouble != str(error):
                tell(f"The profile is not being kept up to date. {error}")
            self._trouble = str(error)


def _entry_numbers(profile: Profile) -> list[int]:
    return [entry.id for entry in profile.entries(check_frames=False)]
