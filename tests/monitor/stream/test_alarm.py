from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from monitor import AlertSettings, SleepgaugeError, load_model
from monitor.model.scales import Scale
from monitor.personal.adapted import AdaptedModel
from monitor.personal.baseline import ALERT_DEVIATIONS, Baseline
from monitor.personal.usual import Usual, Variation
from monitor.stream.alarm import Alarm
from monitor.stream.reading import verdict_of
from tests.support import drowsy, hiss, listen, lively

STARTER = load_model()
# Its threshold is 60.
BASELINE = Baseline(Usual(50, 0, Variation((10 / ALERT_DEVIATIONS) ** 2, 200, 0), 1), {}, np.empty(0), "desk", 30, 0)
VOICE = AdaptedModel(STARTER.moved(15, STARTER.card), calibrated=True, baseline=BASELINE)
KSS = AdaptedModel(replace(STARTER, card=structs.replace(STARTER.card, scale=Scale.KSS, range=(1, 9))))


def alerts(*steps, adapted=VOICE, **settings):
    """For each second: a step is (value, seconds), and a value of None is silence."""
    alarm = Alarm(AlertSettings(**settings), adapted)
    values = [value for value, seconds in steps for _ in range(seconds)]
    return [alarm.update(value, float(value is not None), time) for time, value in enumerate(values, 1)]


def seconds_to_alert(*steps, **options):
    found = alerts(*steps, **options)
    return found.index(True) + 1 if True in found else None


def test_a_strong_change_alerts_sooner_than_a_slight_one_but_never_on_one_sentence():
    strong, extreme, slight, none = (seconds_to_alert((value, 3600)) for value in (70, 100, 61, 60))
    assert 6 == extreme <= strong < 20 and 30 < slight < 200 and none is None


def test_usual_speech_takes_evidence_away_and_silence_does_not():
    assert seconds_to_alert(*[(90, 4), (50, 20)] * 50) is None
    assert seconds_to_alert((90, 4), (None, 116), (90, 4)) == 122
    assert seconds_to_alert((90, 4), (None, 1801), (90, 4)) is None


def test_a_value_without_new_speech_ripens_into_nothing():
    alarm = Alarm(AlertSettings(), VOICE)
    assert not any(alarm.update(90, 0, time) for time in range(100))


def test_an_episode_outlasts_pauses_and_dips_and_ends_after_a_long_absence():
    found = alerts((75, 20), (None, 1700), (55, 10), (75, 10), (55, 10), (None, 1802))
    assert all(found[19:-2]) and not found[-1]


def test_it_ends_on_evidence_of_recovery_and_must_be_earned_again():
    slow, quick, none = (alerts((75, 20), (value, 600))[20:].count(True) for value in (54, 50, 59))
    assert quick == 0 and 10 < slow < 300 and none == 600
    assert not any(alerts((75, 20), (50, 1), (75, 5))[20:])


def test_the_options_mean_what_they_say():
    assert seconds_to_alert((55, 60), threshold=55) == 15
    assert seconds_to_alert((54.9, 60), threshold=55) is None
    assert seconds_to_alert((100, 60), speech_seconds=40) == 40
    assert seconds_to_alert((70, 10), (69, 5), (70, 10), threshold=70) == 20
    assert seconds_to_alert((70, 10), (40, 1), (70, 20), threshold=70) == 26
    assert alerts((70, 15), (67, 1), (66.9, 1), threshold=70, hysteresis=3)[-3:] == [True, True, False]


def test_kss_alerts_from_sleepy_on():
    assert [seconds_to_alert((value, 99), adapted=KSS) for value in (6.9, 7, 8)] == [None, 15, 6]


def test_a_threshold_for_the_profiles_other_scale_gives_way_to_the_default():
    turned_to_kss, not_yet = replace(KSS, other_scale=Scale.VOICE), replace(VOICE, other_scale=Scale.KSS)
    assert seconds_to_alert((7, 99), adapted=turned_to_kss, threshold=65) == 15
    assert seconds_to_alert((50, 99), adapted=not_yet, threshold=7) is None
    assert seconds_to_alert((6, 99), adapted=turned_to_kss, threshold=6) == 15
    assert "for the voice scale" in Alarm(AlertSettings(65), turned_to_kss).note
    with pytest.raises(SleepgaugeError, match="off the kss scale"):
        Alarm(AlertSettings(65), KSS)


def test_an_episode_goes_on_under_a_new_baseline_but_not_on_another_scale():
    alarm = Alarm(AlertSettings(), VOICE)
    assert alarm.update(90, 10, 10)
    alarm.tune(replace(VOICE, note="refined"))
    assert alarm.active
    alarm.tune(KSS)
    assert not alarm.active


def test_the_voice_scale_never_alerts_without_a_baseline():
    readings = listen(drowsy(40), model=VOICE.model)
    assert readings[-1].value > 70 and not any(reading.alert for reading in readings)


def test_an_alert_stays_on_without_a_value_and_shows_however_long_the_hop():
    shown = listen(drowsy(25), hiss(20), model=VOICE)[-1]
    assert (shown.alert, shown.value, shown.verdict) == (True, None, None)
    (reading,) = listen(drowsy(20), lively(40), model=VOICE, hop_seconds=60)
    assert (reading.time, reading.alert, reading.verdict) == (60, True, "drowsy")
    assert not listen(drowsy(20), lively(40), model=VOICE)[-1].alert


@given(st.floats(0, 100), st.floats(1, 25), st.booleans(), st.booleans())
def test_the_verdict_contradicts_neither_the_band_nor_the_alert(value, half, alert, calibrated):
    verdict = verdict_of(Scale.VOICE, value - half, value + half, alert=alert, calibrated=calibrated)
    if alert:
        assert verdict == "drowsy"
    elif value - half <= 50 <= value + half:
        assert verdict == ("usual" if calibrated else "unsure")
    else:
        assert verdict in ("unsure", "drowsy" if value > 50 else "lively")


def test_the_pace_of_evidence_follows_the_height_above_the_threshold():
    assert [seconds_to_alert((value, 99)) for value in (64, 68, 76)] == [30, 15, 8]
    assert alerts((76, 8), (52, 99)).count(True) == 60
