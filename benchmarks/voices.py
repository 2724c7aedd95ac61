"""The speaker filter, on speakers that the voice space has not heard.

python -m benchmarks.voices          on the test share
python -m benchmarks.voices choose   its limits, on the other shares
"""

import sys
from collections import defaultdict
from dataclasses import replace
from functools import cache
from unittest import mock

import numpy as np

from benchmarks.common import table
from benchmarks.unseen import admitted, in_a_row, spaces, talkers
from monitor.personal.entries import unordered
from monitor.personal.voice_filter import Limits, VoiceFilter
from monitor.personal.voiceprint import FAMILIAR, STRANGER, Voice, Voiceprint, bundled_space

CALIBRATION_TICKS, TURN_TICKS, HEARING_TICKS, DAY_TICKS = 60, 30, 6, 240  # of half a second
MOST_OF_OWN = {"Own, another day": 0.04, "Own in talk, another day": 0.05, "Own, drowsy": 0.05, "Own, excited": 0.05}
CHOICES = {
    "new_talker": (0.5, 0.55, 0.6, 0.65),
    "same_person": (0.4, 0.45, 0.5, 0.55, 0.6),
    "unlike": (0.15, 0.3, 0.45),
    "recent_seconds": (1.5, 2, 2.5),
    "known_seconds": (2, 3, 4),
    "blur_seconds": (1, 2, 3),
    "margin": (0, 0.05, 0.1, 0.2),
    "anyone": (0, 0.05, 0.1, 0.15, 0.2),
}


def turns(own, other, day):
    """Ticks of a conversation that either may open, and whose each is once the change can have been heard."""
    parts, whose = [], []
    for start in range(0, min(len(own), len(other), 4 * TURN_TICKS) - TURN_TICKS + 1, TURN_TICKS):
        for name, ticks in [(f"Own in talk, {day}", own), (f"Partner, {day}", other)][:: 1 if len(own) % 2 else -1]:
            parts.append(ticks[start : start + TURN_TICKS])
            whose += [None] * HEARING_TICKS + [name] * (TURN_TICKS - HEARING_TICKS)
    if not len(own) % 2:  # before the user has spoken there is no change to hear; see "A stranger, alone"
        whose[:TURN_TICKS] = [None] * len(whose[:TURN_TICKS])
    return in_a_row(*parts), whose


def trials(people, space_of):
    """(voiceprint, ticks, what each tick counts for). No tick was calibrated on."""
    for at, person in enumerate(people):
        space, takes = space_of(person.name), list(person.takes.values())
        peers = [one for one in people[at + 1 :] + people[:at] if one.corpus == person.corpus]
        peers = sorted(peers, key=lambda one: space_of(one.name) is not space)[:3]
        for number, take in enumerate(takes if person.corpus == "chapters" else takes[:1]):
            length = CALIBRATION_TICKS if person.corpus == "chapters" else len(take) * 2 // 3
            voiceprint = Voiceprint([Voice.of(unordered(admitted(take[:length]).values), space).direction], space)
            rest = take[length:]
            if person.corpus != "chapters":
                for mood in ("drowsy", "excited"):
                    ticks = person.takes[mood]
                    yield voiceprint, in_a_row(rest, ticks), [None] * len(rest) + [f"Own, {mood}"] * len(ticks)
                    yield voiceprint, in_a_row(ticks), [f"Own, {mood}"] * len(ticks)
                for peer in peers[:2]:
                    ticks = peer.takes["neutral"]
                    whose = [None] * (len(rest) + HEARING_TICKS) + ["Partner, in the same studio"] * len(ticks)
                    yield voiceprint, in_a_row(rest, ticks), whose
                continue
            other_day = takes[number - 1] if len(takes) > 1 else rest
            yield (
                voiceprint,
                in_a_row(other_day[:DAY_TICKS]),
                [f"Own, {'another' if takes[1:] else 'the same'} day"] * DAY_TICKS,
            )
            partner = next(iter(peers[number % len(peers)].takes.values()))
            yield voiceprint, *turns(other_day, partner, "another day")
            yield voiceprint, *turns(rest, partner, "the same day")
            yield voiceprint, in_a_row(partner[:60]), [None] * 12 + ["A stranger, alone"] * 48


def turned_away(found, limits):
    """Shares of the frames of speech."""
    totals = defaultdict(lambda: np.zeros(2))
    for voiceprint, ticks, whose in found:
        voice_filter = VoiceFilter(voiceprint, limits)
        for tick, name in zip(ticks, whose, strict=False):
            if len(tick.frames):
                totals[name] += np.array([voice_filter.is_other(tick.frames, tick.time), 1]) * len(tick.frames)
    return {name: totals[name][0] / totals[name][1] for name in sorted(filter(None, totals))}


def shortfall(shares):
    """First how far it turns its own user away beyond the limits, and then how much of a partner it lets in."""
    excess = sum(max(0, shares[name] - most) for name, most in MOST_OF_OWN.items())
    return excess, -shares["Partner, another day"] - shares["Partner, the same day"]


def choose(found):
    limits, voices, of = Limits(), {}, Voice.of

    def remembered(frames, space):
        if (place := (frames.ctypes.data, len(frames), id(space))) not in voices:
            voices[place] = of(frames, space)
        return voices[place]

    tried = cache(lambda limits: turned_away(found, limits))
    with mock.patch.object(Voice, "of", remembered):
        for name, values in CHOICES.items():
            limits = min((replace(limits, **{name: value}) for value in values), key=lambda one: shortfall(tried(one)))
            print(limits, {name: round(float(share), 3) for name, share in tried(limits).items()}, flush=True)


def whole_sittings(people, space_of):
    """How a calibration or a day of one reader compares with another day of theirs, and with other readers."""
    readers, likeness = [person for person in people if person.corpus == "chapters"], defaultdict(list)
    frames = [(one.name, admitted(take[:CALIBRATION_TICKS]).values) for one in readers for take in one.takes.values()]
    for name, own in frames:
        voiceprint = Voiceprint([Voice.of(own, space := space_of(name)).direction], space)
        for other, theirs in frames:
            if theirs is not own and space_of(other) is space:
                likeness[other == name].append(voiceprint.likeness(Voice.of(theirs, space)))
    rows = [
        (
            title,
            f"{np.mean(np.array(likeness[same]) < STRANGER):.0%}",
            f"{np.mean(np.array(likeness[same]) >= FAMILIAR):.0%}",
            np.percentile(likeness[same], [2, 10, 50, 90, 98]).round(2),
        )
        for title, same in (("The same reader, another day", True), ("Another reader", False))
    ]
    table(("30 s against one calibration", "Refused by calibrate", "Learnt from", "Likeness: 2, 10, 50, 90, 98%"), rows)


if __name__ == "__main__":
    if sys.argv[1:] == ["choose"]:
        people, space_of = talkers("train", "devel"), spaces().get
        choose(list(trials(people, space_of)))
    else:
        people, space_of = talkers("test"), lambda _: bundled_space()
        shares = turned_away(trials(people, space_of), Limits())
        table(("Speech", "Turned away"), [(name, f"{share:.1%}") for name, share in shares.items()])
    whole_sittings(people, space_of)
