from monitor.model.scales import Scale
from monitor.stream.alarm import Alarm, AlertSettings
from tests.support import drowsy, listen


def outcomes(*steps):
    alarm = Alarm(AlertSettings(), Scale.VOICE, (0, 100))
    return [alarm.update(value, seconds) for value, seconds in steps]


def test_an_alert_needs_sustained_new_speech():
    assert outcomes((70, 10), *[(70, 0)] * 100, (70, 5)) == [False] * 101 + [True]


def test_it_ends_only_below_the_hysteresis_and_must_be_earned_again():
    assert outcomes((70, 15), (58, 1), (56, 1), (70, 1)) == [True, True, False, False]


def test_the_starter_alone_never_alerts():
    readings = listen(drowsy(40))
    assert readings[-1].value > 62 and not any(reading.alert for reading in readings)
