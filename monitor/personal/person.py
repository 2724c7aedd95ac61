"""All that a profile says of its owner, as one model hears it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from monitor.audio.devices import same_microphone
from monitor.model.model import Model
from monitor.personal.baseline import Baseline, Heard, heard_from, hearing_of, learn_baseline
from monitor.personal.entries import ProfileEntry
from monitor.personal.profile import RECORDING, Profile
from monitor.personal.voiceprint import Voice, Voiceprint, chance_distances, space_digest
from monitor.units import Floats, Mask

_MAX_CALIBRATIONS, _MAX_CHECKINS = 60, 120  # the latest; a voice changes over the months
_VOICEPRINT_CHECKINS = 20
_ALWAYS_CHECKED = 10  # the latest entries; the frames of older ones are read only if they are needed
_SAME_AUDIO = 0.6  # takes of 8 s or more lie over 1.2 apart, even of one text


def is_same_audio(voice: Voice, others: Sequence[Voice]) -> Mask:
    """Two different takes differ by chance; a louder or trimmed copy differs far less."""
    return np.asarray(chance_distances([voice], others)[0] < _SAME_AUDIO)


class Person:
    """Days that hold the moment `now` are left out, so that nothing heard in a shift moves that shift's baseline."""

    def __init__(self, model: Model, profile: Profile, now: float) -> None:
        self._model, self._profile, self._basis = model, profile, f"{model.digest} {space_digest()}"
        stored = profile.hearings(self._basis)
        self.entries = profile.entries(check_frames=False)
        checked = {entry.id for entry in self.entries[-_ALWAYS_CHECKED:]}
        while True:  # a damaged entry makes room for an older one
            checked |= {entry.id for entry in _latest(self.entries)} - stored.keys()
            self.entries = profile.entries(check_frames=checked)
            if {entry.id for entry in _latest(self.entries)} <= checked | stored.keys():
                break
        self.days = [day for day in profile.days() if not day.holds(now)]
        self._hearings: dict[int, Floats] = {}
        self._unheard: list[Voice] = []  # if the model cannot be applied to a profile's frames
        heard = []
        for entry in _latest(self.entries):
            numbers = stored[entry.id] if entry.id in stored else hearing_of(model, profile.frames(entry))
            if numbers is None:
                self._unheard.append(Voice.of(profile.frames(entry)))
            else:
                self._hearings[entry.id] = numbers
                heard.append(heard_from(model, entry, numbers))
        self.heard = _without_repeats(heard)
        self._baselines: dict[tuple[str, str], Baseline | None] = {}

    def keep_hearings(self, new_entry: int, frames: Floats) -> None:
        """Spare later starts the work on each entry's frames, and on those of one that has just been added."""
        if (numbers := hearing_of(self._model, frames)) is not None:
            self._hearings[new_entry] = numbers
        self._profile.keep_hearings(self._basis, self._hearings)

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
        voices = [heard.voice for heard in self.rested + self.rated[-_VOICEPRINT_CHECKINS:]] + self._unheard
        sittings: list[Floats] = [voice.direction for voice in voices if voice.is_usable]
        space = space_digest()
        sittings += [np.array(day.voice) for day in self.days if day.voice and day.voice_space == space]
        return Voiceprint(sittings) if sittings else None

    def baseline(self, microphone: str, others: Sequence[str] = (RECORDING,)) -> Baseline | None:
        """From that microphone's calibrations, or else from those of the first of the `others` that has any."""
        for source in (microphone, *others):
            if (microphone, source) not in self._baselines:
                self._baselines[microphone, source] = learn_baseline(
                    self.rested, self.days, self._model, microphone, source
                )
            if found := self._baselines[microphone, source]:
                return found
        return None

    def has_rated_on(self, microphone: str) -> bool:
        return any(same_microphone(heard.entry.microphone, microphone) for heard in self.rated)


def _latest(entries: list[ProfileEntry]) -> list[ProfileEntry]:
    """Those that count, in their order: each microphone's latest calibrations, and the latest check-ins."""
    kinds: dict[str | None, list[ProfileEntry]] = {}
    for entry in entries:
        kinds.setdefault(None if entry.kss else entry.microphone, []).append(entry)
    kept = (own[-(_MAX_CHECKINS if kind is None else _MAX_CALIBRATIONS) :] for kind, own in kinds.items())
    return sorted((entry for own in kept for entry in own), key=lambda entry: (entry.time, entry.id))


def _without_repeats(heard: list[Heard]) -> list[Heard]:
    """A calibration may serve as a check-in too."""
    voices, is_rated = [one.voice for one in heard], np.array([one.entry.kss is not None for one in heard])
    repeats = (chance_distances(voices, voices) < _SAME_AUDIO) & (is_rated[:, None] == is_rated)
    kept = np.zeros(len(heard), bool)
    for at in range(len(heard)):
        kept[at] = not (repeats[at] & kept).any()
    return [one for one, is_kept in zip(heard, kept, strict=True) if is_kept]
