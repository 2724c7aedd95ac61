"""Adding speech to a profile, once it is clear that it belongs there."""

import time
from datetime import datetime
from itertools import compress

from monitor.errors import SleepgaugeError
from monitor.features.markers import SPEECH_MARKERS
from monitor.frontend.frames import Frames
from monitor.model.model import Model
from monitor.personal.entries import unordered
from monitor.personal.person import Person, is_same_audio
from monitor.personal.profile import Profile, check_length
from monitor.personal.voiceprint import Voice
from monitor.units import FRAME_RATE

_DROWSY_DEVIATIONS = 2.5  # of a new day; about one rested day in a hundred lies further up


class DoubtError(SleepgaugeError):
    """Speech that does not seem to belong in a profile, but that `force` would store. `doubt` says why."""

    def __init__(self, doubt: str, fix: str) -> None:
        super().__init__(f"{doubt}, so nothing was saved. {fix}")
        self.doubt = doubt


def enrol(
    model: Model,
    profile: Profile,
    frames: Frames,
    microphone: str,
    when: datetime,
    *,
    kss: int | None = None,
    replace: bool = False,
    force: bool = False,
) -> int:
    """Store a check-in or, without `kss`, a calibration, and return its id.

    Raises `SleepgaugeError`, and stores nothing, for audio that the profile has already. Without `force` or
    `replace` it raises `DoubtError` for another person's voice, and for a calibration far drowsier than the baseline.
    """
    check_length(frames.values)
    person, kept = Person(model, profile, time.time()), unordered(frames.values)
    voice = Voice.of(kept)
    earlier = person.rated if kss else [] if replace else person.rested
    for heard in compress(earlier, is_same_audio(voice, [one.voice for one in earlier])):
        what = "check-in" if kss else "calibration"
        raise SleepgaugeError(
            f"This audio is {what} {heard.entry.id} already, and counts only once. Use a new recording, "
            f"or first run: sleepgauge checkin --profile {profile.name} --remove {heard.entry.id}"
        )
    if not (force or replace):
        if person.voiceprint and person.voiceprint.is_someone_else(voice):
            raise DoubtError(
                f"This sounds like someone other than '{profile.name}'",
                "Give each person a --profile of their own, or add --force if it is the same person.",
            )
        if kss is None and (baseline := person.baseline(microphone)):
            value = model.unclipped_value([model.running[0].as_window(frames)])
            if baseline.value.deviations(value, len(frames) / FRAME_RATE) > _DROWSY_DEVIATIONS:
                raise DoubtError(
                    f"This sounds {value - baseline.value.mean:.0f} points drowsier than the baseline",
                    "Calibrate when rested, or add --force if you are, or --replace to start afresh.",
                )
    markers = SPEECH_MARKERS.of_frames(frames)
    number = profile.add(frames.values, microphone, when, kss=kss, markers=markers, replace=replace)
    person.keep_hearings(number, kept)
    return number
