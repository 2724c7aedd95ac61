from types import SimpleNamespace

import pytest

from monitor import Reading
from monitor.model.scales import Scale
from monitor.outputs.alerts import Alerter
from monitor.outputs.notify import Notifier
from monitor.outputs.watchdog import Watchdog
from monitor.personal.suggestions import Suggestions
from tests.support import moment

RUN = SimpleNamespace(paused=False, is_recording=False, tell=lambda message: None)


class Desk(Notifier):
    """Its clock runs with the stream, or as many times slower as `speed`."""

    def __init__(self, speed=1):
        self.time, self.notified, self.ran, self.messages = 0, [], [], []
        super().__init__(lambda: self.time / speed)

    def notify(self, run, message):
        self.notified.append(self.time)
        self.messages.append(message)

    def start(self, run, command, values):
        self.ran.append(self.time)


def alerts(episodes, actions=(), *, repeat=120, speed=1):
    desk = Desk(speed)
    alerter = Alerter(desk, "siren", repeat)
    for desk.time in range(1, 1500):
        alerter.on_moment(RUN, moment(desk.time, 80, alert=any(desk.time in range(*one) for one in episodes)))
        if desk.time in [start for start, _ in episodes]:
            alerter.on_alert(RUN, Reading(desk.time, "ok", Scale.VOICE, 80, 70, 90, 20, True, "drowsy"))
        if action := dict(actions).get(desk.time):
            getattr(alerter, action)()
    return desk.notified, desk.ran


def test_an_alert_repeats_until_it_ends_and_runs_its_command_once():
    assert alerts([(10, 400)]) == ([10, 130, 250, 370], [10])
    assert alerts([(10, 400)], repeat=0) == alerts([(10, 400)], speed=100) == ([10], [10])


def test_acknowledging_silences_that_alert_and_no_other():
    assert alerts([(10, 400), (500, 700)], {20: "acknowledge", 450: "acknowledge"}) == ([10, 500, 620], [10, 500])


@pytest.mark.parametrize("repeat", [0, 120])
def test_a_snooze_holds_back_every_alert_until_it_is_over(repeat):
    assert alerts([(10, 1000)], {20: "toggle_snooze"}, repeat=repeat) == ([10, 920], [10])
    assert alerts([(10, 30), (100, 200), (500, 1000)], {20: "toggle_snooze"}, repeat=repeat) == ([10, 920], [10, 920])


def watched(*stretches):
    desk = Desk()
    watchdog = Watchdog(desk)
    for state, seconds in stretches:
        for desk.time in range(desk.time + 1, desk.time + 1 + seconds):  # noqa: B020
            watchdog.on_moment(RUN, moment(desk.time, 50 if state == "ok" else None, seconds=1, state=state))
    return desk


def test_minutes_of_trouble_notify_once_with_the_cause():
    desk = watched(("ok", 60), ("clipping", 100), ("listening", 500), ("ok", 1), ("clipping", 9000))
    assert desk.notified == [701] and "Lower the microphone's gain" in desk.messages[0]


def test_trouble_that_returns_after_a_good_hour_notifies_again():
    assert watched(("no_device", 200), ("ok", 3600), ("no_device", 200)).notified == [120, 3920]


def test_silence_a_pause_a_partner_and_brief_trouble_notify_nobody():
    assert not watched(
        ("listening", 900), ("paused", 900), *[("ok", 10), ("noisy", 60)] * 9, ("other_voice", 900)
    ).notified
    assert watched(("other_voice", 900)).notified == [120]


@pytest.mark.parametrize(
    ("verdict", "checkins", "minutes"),
    [("usual", [], [10, 311]), ("usual", [0], [301]), ("drowsy", [0], [90, 180, 270, 360]), (None, [], [])],
)
def test_a_checkin_is_suggested_seldom_and_most_when_the_voice_is_unusual(verdict, checkins, minutes):
    suggestions = Suggestions()
    assert [at for at in range(400) if suggestions.is_due(60 * at, 60 * at, verdict, checkins)] == minutes
