import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor import Reading, load_model
from monitor.model.scales import Scale
from monitor.outputs.gauge import ASCII, Glyphs, Status, draw
from monitor.outputs.text import write_rows
from monitor.outputs.trend import Trend
from monitor.outputs.wording import word
from monitor.personal.adapted import AdaptedModel
from monitor.stream.reading import STATES, verdict_of

ADAPTED = AdaptedModel(load_model(), note="Not calibrated: when rested, run `sleepgauge calibrate`.")


def reading(value, half=20, alert=False):
    low, high = max(0, value - half), min(100, value + half)
    verdict = verdict_of(Scale.VOICE, low, high, alert=alert, calibrated=False)
    return Reading(30.0, "ok", Scale.VOICE, value, low, high, 12.0, alert, verdict)


def screen(latest, width=79, glyphs=ASCII, source="mic"):
    trend = Trend()
    trend.add(latest)
    return ["".join(text for text, _ in line) for line in draw(Status(source, ADAPTED, 20), trend, width, 24, glyphs)]


@given(st.floats(0, 100), st.integers(39, 150), st.booleans())
def test_the_gauge_fits_and_keeps_its_meaning(value, width, alert):
    lines = screen(reading(value, alert=alert), width, Glyphs(), "a long name " * 20)
    assert len(lines) <= 24 and max(map(len, lines)) <= width
    text = " ".join(lines)
    assert f"{value:.0f}" in text and "Boredom and sadness" in text and "KSS" not in text and ("ALERT" in text) == alert


@pytest.mark.parametrize("state", STATES)
def test_a_state_shows_its_fix_and_no_needle(state):
    text = " ".join(screen(Reading(1.0, state, Scale.VOICE, None, None, None, 0.0, False), 39))
    assert STATES[state] in text and "#" not in text and text.isascii()


def test_an_alert_is_never_shown_above_no_clear_sign_and_stays_through_a_pause():
    assert word(reading(58, 10, alert=True)) == "still drowsy"
    assert "ALERT" in " ".join(screen(Reading(1.0, "listening", Scale.VOICE, None, None, None, 0.0, True)))


def test_drowsy_needs_the_whole_band():
    assert [word(reading(*pair)) for pair in ((75, 20), (82, 20), (66, 9), (15, 20))] == [
        "no clear sign",
        "drowsy",
        "drowsy",
        "lively",
    ]


def test_a_name_cannot_steer_the_terminal():
    assert "[red]\\x1b[2J" in screen(reading(50), source="[red]\x1b[2J")[0]


def test_a_name_cannot_become_a_formula():
    file = io.StringIO()
    write_rows(file, [("=1+1", "a,b é", -2.5, None)])
    assert next(csv.reader([file.getvalue()])) == ["'=1+1", "a,b é", "-2.5", ""]
