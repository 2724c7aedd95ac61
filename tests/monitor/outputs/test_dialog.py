"""Calibrations and check-ins from the gauge's keys, without a terminal."""

from functools import partial

import numpy as np
import pytest

from monitor import Listener, Profile, Run, RunSettings
from monitor.audio.source import Gap
from monitor.outputs.gauge.dialog import ESCAPE, Dialog
from tests.support import Script, drowsy, hiss, lively, piece


class Sitting(Listener):
    """A step that is a list holds keys to press."""

    def __init__(self, *steps):
        self.dialog, self.messages, self.prompts, self._time = Dialog(), [], [], 0
        steps = [partial(self._press, step) if isinstance(step, list) else step for step in steps]
        self.run = Run(Script("desk", *steps), None, RunSettings(any_voice=True), profile=Profile(), listeners=[self])
        self.run.run()

    def _press(self, keys):
        self.prompts.append(self.dialog.prompt(self.run))
        for key in keys:
            self.dialog.press(self.run, key)

    def on_start(self, run):
        self.dialog.start(run)

    def on_moment(self, run, moment):
        self._time = moment.time

    def on_block(self, run):
        self.dialog.follow(run, self._time)

    def on_message(self, run, message):
        self.messages.append(message)


def test_one_key_calibrates_from_what_is_said_next_and_waits_through_silence():
    sitting = Sitting(drowsy(10), hiss(1), ["y"], lively(15), hiss(40), [], lively(20), [])
    welcome, waiting, after = sitting.prompts
    assert "rested now?" in welcome.text[0] and 13 <= waiting.progress[0] <= 16 and after is None
    (entry,) = Profile().entries()
    assert (entry.kss, entry.microphone) == (None, "desk") and 22 < entry.seconds < 31 and entry.markers.pitch_hz > 200
    assert sitting.run.monitor.alert_threshold > 60


@pytest.mark.parametrize(
    "steps",
    [
        (["n"], lively(40)),
        (["y"], lively(20), [ESCAPE], lively(20)),
        (["y"], lively(20), "headset", lively(20)),
        (["k", "7"], lively(10), Gap(200, "no_device"), lively(20)),
        (["k"], lively(30)),
    ],
)
def test_what_was_declined_cancelled_or_abandoned_stores_nothing(home, steps):
    Sitting(*steps)
    assert not home.exists()


def test_a_drowsy_calibration_is_saved_only_if_its_user_insists():
    Sitting(["c"], lively(35))
    asked = Sitting(["c"], drowsy(40), ["n"]).prompts[-1]
    assert "drowsier than the baseline" in asked.text[0] and len(Profile().entries()) == 1
    Sitting(["c"], drowsy(40), ["y"], hiss(1))
    assert len(Profile().entries()) == 2


def test_a_checkin_keeps_its_rating_and_moves_the_progress():
    sitting = Sitting(["k"], hiss(1), ["0", "8"], np.concatenate([piece(20, 47), hiss(1)]))
    assert len(sitting.prompts[1].items) == 9 and [entry.kss for entry in Profile().entries()] == [8]
    assert sitting.run.monitor.adapted.kss_progress == "1 of 8 check-ins, 1 of 4 days"
