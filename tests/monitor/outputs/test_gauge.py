import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from monitor import Markers, Reading, load_model
from monitor.model.scales import Scale
from monitor.outputs.drawing import ASCII, Columns, Glyphs
from monitor.outputs.gauge.contents import GaugeContents
from monitor.outputs.gauge.layout import draw
from monitor.outputs.gauge.shift_chart import ShiftChart
from monitor.outputs.text import write_rows
from monitor.outputs.trend import Trend
from monitor.outputs.wording import KSS_STEPS, word
from monitor.personal.adapted import AdaptedModel
from monitor.shifts.log import Episode, Span
from monitor.stream.reading import STATES, verdict_of
from tests.support import moment

ADAPTED = AdaptedModel(load_model(), note="Not calibrated: when rested, run `sleepgauge calibrate`.")
STATUS = ("off: no baseline; c calibrates",), ("0 of 8 check-ins, 0 of 4 days",), ("c calibrate", "? help", "q quit")


def reading(value, half=20, alert=False):
    low, high = max(0, value - half), min(100, value + half)
    verdict = verdict_of(Scale.VOICE, low, high, alert=alert, calibrated=False)
    return Reading(30.0, "ok", Scale.VOICE, value, low, high, 12.0, alert, verdict, markers=Markers(120, 2, 4, 0.2))


def screen(latest, size=(79, 24), glyphs=ASCII, source="mic", chart=None, **contents):
    trend = Trend()
    trend.add(latest)
    lines = draw(
        GaugeContents(source, "anna", ADAPTED, trend, chart or ShiftChart(), *STATUS, 20, **contents), *size, glyphs
    )
    return ["".join(text for text, _ in line) for line in lines]


@given(st.floats(0, 100), st.integers(39, 150), st.integers(12, 40), st.booleans(), st.booleans())
def test_the_gauge_fits_and_always_shows_its_status(value, width, height, alert, has_notice):
    notice = "a long message " * 20 if has_notice else ""
    lines = screen(reading(value, alert=alert), (width, height), Glyphs(), "長い名前 " * 20 + "mic", notice=notice)
    assert len(lines) <= height and max(map(cell_len, lines)) <= width
    text = " ".join(lines)
    assert f"{value:.0f}" in text and ("ALERT" in text) == alert and ("a long message" in text) == has_notice
    assert all(part in text for part in ("anna", "mic", "120 Hz", "c calibrates", "0 of 4 days", "q quit"))
    assert "Boredom and sadness" in text or height < 20 or width < 79


@pytest.mark.parametrize("state", STATES)
def test_a_state_shows_its_fix_and_no_needle_on_the_smallest_screen(state):
    text = " ".join(screen(Reading(1.0, state, Scale.VOICE, None, None, None, 0.0, False), (39, 12)))
    assert STATES[state] in text and "=#=" not in text and text.isascii() and "Alerts off" in text


def test_the_chart_covers_a_whole_night_with_its_marks():
    chart = ShiftChart()
    for minute in range(480):
        value, state = (None, "noisy") if 120 <= minute < 180 else (90 if minute >= 420 else 40, None)
        one = moment(60 * minute + 60, value, seconds=60, state=state, alert=minute >= 450, calibrated=False)
        chart.add(one, 1e9 + one.time)
    _, means, events = chart.draw(16, (Scale.VOICE, False), ((1e9 + 4 * 3600 + 60, 6),))
    assert "".join(text for text, _ in events) == "    xx  6      !"
    assert [means[at] for at in (0, 4, 8, 15)] == [40, None, 40, 90]


def test_a_short_alert_is_not_hidden_by_a_checkin():
    events = Columns(0, 1000, 4).events(
        [Span(0, 1000, Scale.VOICE, True)], [Episode(10, 20, Scale.VOICE, 80)], [(15, 8)]
    )
    assert events[0][0].startswith("!")


def test_alert_never_means_awake():
    assert "alert" not in " ".join([*KSS_STEPS, Scale.KSS.traits.meaning, *Scale.KSS.traits.ends])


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
