"""All that a profile says of its owner, as one model hears it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from monitor.audio.devices import same_microphone
from monitor.model.model import Model
from monitor.personal.baseline import Baseline, Heard, hear, learn_baseline
from monitor.personal.profile import RECORDING, Profile
from monitor.personal.voiceprint import Voice, Voiceprint, space_digest
from monitor.units import Floats

_MAX_CALIBRATIONS, _MAX_CHECKINS = 60, 120  # the latest; a voice changes over the months, and start-up stays quick
_VOICEPRINT_CHECKINS = 20
_SAME_AUDIO = 0.6  # different takes of one reader lie 1.4 or more apart


def is_same_audio(one: Voice, other: Voice) -> bool:
    """Two different takes, even of one text, differ by chance; a louder or trimmed copy differs far less."""
    return one.chance_distance(other) < _SAME_AUDIO


class Person:
    """Days that hold the moment `now` are left out, so that nothing heard in a shift moves that shift's baseline."""

    def __init__(self, model: Model, profile: Profile, now: float) -> None:
        self._model = model
        self.entries = profile.entries()
        self.days = [day for day in profile.days() if not day.holds(now)]
        rested = [entry for entry in self.entries if entry.kss is None]
        names = {entry.microphone for entry in rested}
        rested = [entry for name in names for entry in [e for e in rested if e.microphone == name][-_MAX_CALIBRATIONS:]]
        rated = [entry for entry in self.entries if entry.kss is not None][-_MAX_CHECKINS:]
        self._voices: list[Voice] = []
        self.heard: list[Heard] = []  # empty if the model cannot be applied to a profile's frames
        for entry in sorted([*rested, *rated], key=lambda entry: (entry.time, entry.id)):
            frames = profile.frames(entry)
            heard = hear(model, entry, frames)
            self._voices.append(heard.voice if heard else Voice.of(frames))
            if heard and not any(_repeats(heard, earlier) for earlier in self.heard):
                self.heard.append(heard)

    @property
    def rested(self) -> list[Heard]:
        return [heard for heard in self.heard if heard.entry.kss is None]

    @property
    def rated(self) -> list[Heard]:
        return [heard for heard in self.heard if heard.entry.kss is not None]

    @property
    def last_resorts(self) -> list[str]:
        """Whose calibrations count for speech from a microphone that has none."""
        return [RECORDING, *(heard.entry.microphone for heard in self.rested[-1:])]

    @cached_property
    def voiceprint(self) -> Voiceprint | None:
        voices = [heard.voice for heard in self.rested + self.rated[-_VOICEPRINT_CHECKINS:]] or self._voices
        sittings: list[Floats] = [voice.direction for voice in voices if voice.is_usable]
        sittings += [np.array(day.voice) for day in self.days if day.voice and day.voice_space == space_digest()]
        return Voiceprint(sittings) if sittings else None

    def baseline(self, microphone: str, others: Sequence[str] = (RECORDING,)) -> Baseline | None:
        """From that microphone's calibrations, or else from those of the first of the `others` that has any."""
        for source in (microphone, *others):
            if found := learn_baseline(self.rested, self.days, self._model, microphone, source):
                return found
        return None

    def has_rated_on(self, microphone: str) -> bool:
        return any(same_microphone(heard.entry.microphone, microphone) for heard in self.rated)


def _repeats(heard: Heard, earlier: Heard) -> bool:
    """A calibration may serve as a check-in too."""
    return (heard.entry.kss is None) == (earlier.entry.kss is None) and is_same_audio(heard.voice, earlier.voice)
