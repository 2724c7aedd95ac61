"""Baselines and alerts from one day to the next, on speakers that the starter has not heard.

python -m benchmarks.personal          on the test share
python -m benchmarks.personal choose   measures the variations and picks the alert rule, on the other shares

A reader's chapter stands for a day. Nothing is tested on speech that was calibrated on or learnt from.
"""

import os
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count, product
from unittest import mock

import numpy as np

from benchmarks.common import table
from benchmarks.unseen import admitted, in_a_row, spaces, starters, talkers
from monitor import AlertSettings, Monitor, Profile, load_model
from monitor.features.markers import MarkerFeatures
from monitor.model import scales
from monitor.personal import baseline, voiceprint
from monitor.personal.adapt import adapt
from monitor.personal.changes import TRAITS, comparable, describe_changes
from monitor.personal.enrol import enrol
from monitor.personal.learner import Learner
from monitor.personal.profile import RECORDING
from monitor.stream.alarm import Alarm

CALIBRATION_TICKS = 60  # of half a second
DAY_SECONDS, FIRST_DAY = 86_400, 1.7e9
MOST_FALSE_ALERTS = 0.2  # an hour
PROFILE_NUMBERS = count()


@dataclass
class Listened:
    """A reading and the seconds of new speech for each tick."""

    adapted: object
    readings: list
    entered: np.ndarray

    @property
    def values(self):
        return np.array([reading.value for reading in self.readings], float)

    def alerts(self, rise=0.0):
        """When each starts, with every reading so much higher."""
        alarm, times = Alarm(AlertSettings(), self.adapted), []
        for reading, seconds in zip(self.readings, self.entered, strict=True):
            before, value = alarm.active, None if reading.value is None else reading.value + rise
            if alarm.update(value, seconds, reading.time) and not before:
                times.append(reading.time)
        return times


class User:
    """Calibrated once, on day 0."""

    def __init__(self, person, ticks):
        self.model, self._space = starters().get(person.name) or load_model(), spaces().get(person.name)
        self.profile, self._day = Profile(f"user{next(PROFILE_NUMBERS)}"), 0
        with self._unheard():
            enrol(self.model, self.profile, admitted(ticks), RECORDING, datetime.fromtimestamp(FIRST_DAY, UTC))

    def _unheard(self):
        space = self._space or voiceprint.bundled_space()
        return mock.patch.object(voiceprint, "bundled_space", lambda: space)

    def listen(self, ticks, *, learn=False, rise=0.0):
        """On the next day. `rise` is added to what is learnt."""
        self._day += 1
        now, entered = FIRST_DAY + self._day * DAY_SECONDS, []
        with self._unheard():
            adapted = adapt(self.model, self.profile, now=now)
            heard_as = self.model.moved(rise, self.model.card)
            heard_as.__dict__["digest"] = self.model.digest
            learner = Learner(heard_as, self.profile, RECORDING)
            learner.voiceprint = adapted.voiceprint

            def on_tick(decision, _, alert):
                entered.append(len(decision.entered) / 100)
                if learn:
                    learner.hear(decision, now + decision.time / 100, alert=bool(alert))

            with Monitor(replace(adapted, model=adapted.model.moved(rise, adapted.model.card))) as monitor:
                monitor.on_tick = on_tick
                readings = monitor._read(in_a_row(ticks))
            learner.finish()
        return Listened(adapted, readings, np.array(entered))


def reader_days(people):
    """With each chapter in turn as the first day. The same day's test is the rest of that chapter."""
    found = defaultdict(list)
    for person in (one for one in people if one.corpus == "chapters"):
        takes = [take for take in person.takes.values() if len(take) >= 2 * CALIBRATION_TICKS]
        for first in range(len(takes)):
            own, *others = takes[first:] + takes[:first]
            user = User(person, own[:CALIBRATION_TICKS])
            found["The rest of that chapter"].append(user.listen(own[CALIBRATION_TICKS:]))
            found["Another chapter"] += [user.listen(take) for take in others]
            if len(others) >= 2:
                found["Third chapter, not learning"].append(found["Another chapter"][1 - len(others)])
                user = User(person, own[:CALIBRATION_TICKS])
                user._day = -1  # the calibration's own day goes on
                for take in (own[CALIBRATION_TICKS:], others[0]):
                    user.listen(take, learn=True)
                found["Third chapter, after two days"].append(user.listen(others[1]))
    return found


def actors(people):
    """Each calibrated on their neutral speech, with 90 s of their bored and sad speech."""
    return [(User(one, one.takes["neutral"]), one.takes["drowsy"]) for one in people if one.corpus == "emodb"]


def delays(heard):
    return sorted(min(one.alerts(), default=np.inf) for one in heard)


def false_rate(days):
    return sum(len(one.alerts()) for one in days) / sum(one.entered.sum() for one in days) * 3600


def detected(days, rise, seconds):
    return np.mean(
        [any(time <= seconds for time in one.alerts(rise)) for one in days if len(one.readings) > 2 * seconds]
    )


def day_table(found):
    rows = []
    for name, days in found.items():
        valued = [(one.adapted, reading) for one in days for reading in one.readings if reading.value is not None]
        offsets = [np.nanmean(one.values) - 50 for one in days if np.isfinite(one.values).any()]
        worded = [bool(describe_changes(r.markers, r.speech, adapted.baseline.markers)) for adapted, r in valued]
        rows.append(
            (
                name,
                f"{len(days)}, {sum(one.entered.sum() for one in days) / 3600:.1f} h",
                f"{np.sqrt(np.mean(np.square(offsets))):.1f}",
                f"±{np.median([reading.high - reading.value for _, reading in valued]):.1f}",
                f"{np.mean([reading.low <= 50 <= reading.high for _, reading in valued]):.0%}",
                f"{sum(len(one.alerts()) for one in days)} ({false_rate(days):.2f})",
                f"{np.mean([reading.state == 'other_voice' for one in days for reading in one.readings]):.1%}",
                f"{np.mean(worded):.0%}",
            )
        )
    header = (
        "Tried on",
        "Days, speech",
        "Mean from 50 (RMS)",
        "Band",
        "Holds 50",
        "Alerts (an hour)",
        "Muted",
        "Markers",
    )
    table(header, rows)


def variations(people):
    """Of 20 s stretches: between a reader's days, and for each second within one."""
    readers, stretches = [one for one in people if one.corpus == "chapters"], defaultdict(list)
    for person in readers:
        model = starters()[person.name]
        (bags,), markers = model.running, MarkerFeatures.beside(model.for_gauge())
        for day, take in person.takes.items():
            frames = admitted(take)
            for part in (frames[at : at + 2000] for at in range(0, len(frames) - 1999, 2000)):
                own = [comparable(markers.of_frames(part), name) for name in TRAITS]
                stretches[person.name, day].append([model.unclipped_value([bags.describe(bags.encode(part))]), *own])
    days = {place: np.array(own, float) for place, own in stretches.items() if len(own) > 1}
    per_second = 20 * np.nanmean([own.var(axis=0, ddof=1) for own in days.values()], axis=0)
    by_reader = ([own for (name, _), own in days.items() if name == person.name] for person in readers)
    spreads = [
        np.var([own.mean(axis=0) for own in some], axis=0, ddof=1)
        - np.mean([per_second / 20 / len(own) for own in some], axis=0)
        for some in by_reader
        for _ in some[1:]
    ]
    rows = zip(("value", *TRAITS), np.sqrt(np.nanmean(spreads, axis=0)).round(3), per_second.round(3), strict=True)
    table(("Quantity", "Deviation between days", "Variance for each second"), rows)


def choose(people):
    variations(people)
    found, heard, rows = reader_days(people), [user.listen(drowsy) for user, drowsy in actors(people)], []
    day_table(found)
    days = found["The rest of that chapter"] + found["Another chapter"] + found["Third chapter, after two days"]
    voice = scales.Scale.VOICE.traits
    for baseline.ALERT_DEVIATIONS, step in product(np.arange(2, 3.6, 0.25).tolist(), (5, 8, 12)):
        with mock.patch.dict(scales._TRAITS, {scales.Scale.VOICE: replace(voice, alert_step=step)}):
            caught = sum(delay <= 90 for delay in delays(heard))
            shares = (round(detected(days, rise, 90), 2) for rise in (10, 15, 20))
            rows.append((baseline.ALERT_DEVIATIONS, step, round(false_rate(days), 2), caught, *shares))
    table(("Deviations", "Step", "False an hour", f"Of {len(heard)} actors", "+10 within 90 s", "+15", "+20"), rows)
    print("Chosen:", max(rows, key=lambda row: (row[2] <= MOST_FALSE_ALERTS, row[3], row[5]))[:2])


def sparse_and_broken(found, people):
    """For each actor: alerts in one drowsy stretch with pauses and another talker."""
    partner = next(take for one in people if one.corpus == "chapters" for take in one.takes.values())
    silence = [replace(partner[0], frames=partner[0].frames[:0])]
    counts = []
    for user, drowsy in found:
        breaks = silence * 40, partner[:40], silence * 700, partner[40:100]
        pieces = [piece for at in range(12) for piece in (drowsy[60 * (at % 3) :][:60], breaks[at % 4])]
        counts.append(len(user.listen([tick for piece in pieces for tick in piece]).alerts()))
    return counts


def sentences(people):
    """Minutes to the alert, with 4 s of a reader's speech every two minutes, read 30 points higher."""
    for person in (one for one in people if one.corpus == "chapters"):
        take = max(person.takes.values(), key=len)
        silence = [replace(take[0], frames=take[0].frames[:0])] * 232
        ticks = [tick for at in range(10) for tick in (*take[CALIBRATION_TICKS + 8 * at :][:8], *silence)]
        yield min(User(person, take[:CALIBRATION_TICKS]).listen(ticks).alerts(30), default=np.inf) / 60


def bad_weeks(people):
    """How far the baseline moves in seven days whose readings are all raised."""
    rows = []
    for rise in (0, 8, 15, 25):
        moves = []
        for person in (one for one in people if one.corpus == "chapters"):
            take = max(person.takes.values(), key=len)
            user, parts = (
                User(person, take[:CALIBRATION_TICKS]),
                np.array_split(np.arange(CALIBRATION_TICKS, len(take)), 7),
            )
            week = [user.listen(take[part[0] : part[-1]], learn=True, rise=rise) for part in parts]
            moves.append(user.listen([]).adapted.baseline.value.mean - week[0].adapted.baseline.value.mean)
        rows.append((f"+{rise}", f"{np.mean(moves):+.1f}", f"{np.max(moves):+.1f}"))
    table(("A simulated week", "The baseline moves", "At most"), rows)


def report(people):
    found = reader_days(people)
    day_table(found)
    days, rows, chosen = found["The rest of that chapter"] + found["Another chapter"], [], baseline.ALERT_DEVIATIONS
    for baseline.ALERT_DEVIATIONS in (chosen - 1.5, chosen - 1, chosen - 0.5, chosen + 0.5, chosen):
        level = np.median([one.adapted.alert_threshold for one in days])
        shares = (f"{detected(days, rise, 90):.0%}" for rise in (5, 10, 15, 20, 30))
        rows.append((f"{baseline.ALERT_DEVIATIONS} ({level:.0f})", f"{false_rate(days):.2f}", *shares))
    table(
        ("Deviations (threshold)", "False alerts an hour", "+5 within 90 s", "+10", "+15", "+20", "+30"), sorted(rows)
    )
    for title, some in (("Test", people), ("Other, by cross-validation,", talkers("train", "devel"))):
        cast = actors(some)
        print(f"\n{title} actors: seconds to the alert", delays(user.listen(drowsy) for user, drowsy in cast))
        print("Alerts in a broken drowsy stretch:", sparse_and_broken(cast, people))
    print("A sentence every two minutes, minutes to the alert:", np.sort(list(sentences(people))).round(1))
    bad_weeks(people)


if __name__ == "__main__":
    starters(), spaces(), talkers("train", "devel")  # from training's cache, which the next line would hide
    with tempfile.TemporaryDirectory() as os.environ["SLEEPGAUGE_HOME"]:
        choose(talkers("train", "devel")) if sys.argv[1:] == ["choose"] else report(talkers("test"))
