"""The speaker filter of a profile. It errs toward listening.

A voice differs much from day to day, and little within one sitting. So the filter sorts what it hears into talkers,
takes the one who is most like the profile for its user, and holds the others against how that user sounds today.
"""

import math
from collections import deque
from dataclasses import dataclass
from functools import reduce
from operator import add

from monitor.frontend.frames import Frames
from monitor.personal.voiceprint import Voice, Voiceprint
from monitor.units import FRAME_RATE

_MAX_TALKERS = 8
_TURN_FRAMES = 3 * FRAME_RATE  # after a pause this long, it may be anyone
_MEMORY_SECONDS = 120  # of each talker, so that it follows a voice which slowly changes


@dataclass(frozen=True)
class Limits:
    """Seconds, and cosines between voices. `python -m benchmarks.voices choose` picks them."""

    recent_seconds: float = 1.5  # of speech, by which the present talker is told
    blur_seconds: float = 2.0  # of so little speech, half of a direction is chance
    known_seconds: float = 3.0  # of a new voice, before it counts as a talker
    new_talker: float = 0.5  # less like every known talker than this, it is a new one
    unlike: float = 0.3  # and less like them than this, it is judged at once on its own
    one_talker: float = 0.8  # two that are this alike are joined
    anyone: float = 0.1  # the likeness to the profile that the user needs on a new day
    same_person: float = 0.6  # and that another talker needs to today's user
    margin: float = 0.05  # or, against the user's likeness to the profile, may lack


@dataclass(eq=False)
class _Talker:
    voice: Voice
    likeness: float
    time: int
    confirmed: bool = False


class VoiceFilter:
    def __init__(self, voiceprint: Voiceprint, limits: Limits = Limits()) -> None:
        self.voiceprint, self._limits = voiceprint, limits
        self._recent: deque[Voice] = deque()
        self._unsorted: deque[Voice] = deque()  # the newest of those; who spoke them shows only in what follows
        self._talkers: list[_Talker] = []
        self._newcomer: Voice | None = None  # speech that fits no talker
        self._refused: _Talker | None = None
        self._time = 0

    def is_other(self, frames: Frames, time: int) -> bool:
        if time - self._time > _TURN_FRAMES:
            self._recent.clear()
            self._unsorted.clear()
            self._newcomer = None
        self._time = time
        self._recent.append(voice := Voice.of(frames.values, self.voiceprint.space))
        self._unsorted.append(voice)
        while sum(one.seconds for one in self._recent) - self._recent[0].seconds >= self._limits.recent_seconds:
            self._recent.popleft()
        if not (recent := reduce(add, self._recent)).is_usable:
            return False
        nearest = max(self._talkers, key=lambda one: one.voice.direction @ recent.direction, default=None)
        alike = self._alike(nearest.voice, recent) if nearest else -1.0
        self._sort(nearest if alike >= self._limits.new_talker else None)
        if nearest is None:
            return False
        if alike < self._limits.unlike and recent.seconds >= self._limits.recent_seconds:
            nearest = _Talker(recent, self.voiceprint.likeness(recent), time)
        if self._is_user(nearest):
            return False
        self._refused = nearest
        return True

    def confirm(self) -> None:
        """The voice that was last turned away is the user's."""
        if self._refused:
            self._refused.confirmed = True
            if self._refused not in self._talkers:
                self._talkers.append(self._refused)

    def _sort(self, talker: _Talker | None) -> None:
        """Give the speech from the middle of the recent stretch to a talker, or to the newcomer."""
        limits = self._limits
        while sum(one.seconds for one in self._unsorted) > limits.recent_seconds / 2:
            voice = self._unsorted.popleft()
            if talker:
                self._add(talker, voice)
                self._newcomer = self._newcomer and self._newcomer.limited_to(self._newcomer.seconds - voice.seconds)
            else:
                self._newcomer = self._newcomer + voice if self._newcomer else voice
        if self._newcomer and self._newcomer.seconds >= limits.known_seconds:
            talker, self._newcomer = _Talker(self._newcomer, self.voiceprint.likeness(self._newcomer), self._time), None
            user = self._user()
            self._talkers.sort(key=lambda one: (one.confirmed or one is user, one.time))
            self._talkers = [*self._talkers[1 - _MAX_TALKERS :], talker]
        for twin in [one for one in self._talkers if talker and one is not talker]:
            if talker and self._alike(twin.voice, talker.voice) >= limits.one_talker:
                self._add(talker, twin.voice)
                talker.confirmed |= twin.confirmed
                self._talkers.remove(twin)

    def _add(self, talker: _Talker, voice: Voice) -> None:
        talker.voice, talker.time = talker.voice.limited_to(_MEMORY_SECONDS) + voice, self._time
        talker.likeness = self.voiceprint.likeness(talker.voice)

    def _user(self) -> _Talker | None:
        return max(self._talkers, key=lambda one: one.likeness, default=None)

    def _is_user(self, talker: _Talker) -> bool:
        limits, user = self._limits, self._user()
        own = [one for one in self._talkers if one.confirmed or (one is user and one.likeness >= limits.anyone)]
        if talker.likeness >= max([limits.anyone, *(one.likeness - limits.margin for one in own)]):
            return True
        return any(self._alike(talker.voice, one.voice) >= limits.same_person for one in own)

    def _alike(self, one: Voice, other: Voice) -> float:
        """The cosine that long stretches of both would be expected to have."""
        clarity = math.prod(voice.seconds / (voice.seconds + self._limits.blur_seconds) for voice in (one, other))
        return float(one.direction @ other.direction) / math.sqrt(clarity)
