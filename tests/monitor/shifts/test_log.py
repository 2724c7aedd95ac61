import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.model.scales import Scale
from monitor.shifts.log import Log
from monitor.shifts.shift import Shift, split
from tests.support import moment

HOUR = 3600
STRETCHES = st.lists(
    st.tuples(st.sampled_from([None, "noisy", "paused", 40, 55, 70, 90]), st.integers(1, 60)), min_size=1
)


def logged(moments, step=900, max_spans=None):
    log = Log(step, max_spans)
    for one in moments:
        log.add(one, one.time)
    return log


def hours(start, stop, value=50, state=None):
    return [moment(at + 60, value, seconds=60, state=state) for at in range(int(start * HOUR), int(stop * HOUR), 60)]


def shifts_of(*parts):
    log = logged(one for part in parts for one in part)
    return [(shift.start / HOUR, shift.end / HOUR) for shift in split(log.spans, log.episodes)]


@given(STRETCHES, st.sampled_from([1, 10, 900]), st.sampled_from([None, 8]))
def test_sums_are_exact_at_any_step(stretches, step, max_spans):
    kinds = [kind for kind, count in stretches for _ in range(count)]
    values = [kind for kind in kinds if isinstance(kind, int)]
    high = [isinstance(kind, int) and kind >= 70 for kind in kinds]
    moments = [
        moment(at / 2, kind, alert=kind >= 70) if isinstance(kind, int) else moment(at / 2, state=kind)
        for at, kind in enumerate(kinds, 1)
    ]
    log = logged(moments, step, max_spans)
    shift = Shift(log.spans, log.episodes)
    assert (shift.start, shift.end, shift.speech_seconds) == (0, len(kinds) / 2, len(values) / 2)
    assert shift.totals[0].peak == max(values, default=None)
    assert shift.totals[0].mean == (pytest.approx(sum(values) / len(values)) if values else None)
    assert shift.unread_seconds == {state: kinds.count(state) / 2 for state in ("noisy", "paused") if state in kinds}
    assert len(shift.episodes) == sum(now and not before for before, now in zip([False, *high], high, strict=False))
    assert shift.alert_seconds == (sum(high) - high[-1]) / 2


def test_memory_stays_bounded():
    assert len(logged(hours(0, 200), 1, 100).spans) <= 100


def test_an_alert_lasts_through_a_pause_but_not_through_the_computers_sleep():
    pause = [moment(at, alert=True, seconds=1) for at in range(2, 100)]
    later = [moment(100, 80, alert=True), moment(9000, seconds=8900, state="lost_audio"), moment(9001, 75, alert=True)]
    log = logged([moment(1, 70, alert=True), *pause, *later])
    assert [(one.start, one.end, one.peak) for one in log.episodes] == [(1, 100, 80), (9001, 9001, 75)]
    assert not Shift(log.spans).unread_seconds


def test_readings_of_two_scales_are_never_averaged():
    shift = Shift(logged([moment(1, 7, scale=Scale.KSS), moment(2, 60), moment(3, 70)]).spans)
    assert [(total.scale, total.mean) for total in shift.totals] == [("voice", 65), ("kss", 7)]


def test_a_shift_crosses_midnight_and_outlasts_a_break_and_a_quiet_spell():
    assert shifts_of(hours(22, 25), hours(26, 30), hours(46, 47), hours(47, 53, None), hours(53, 54)) == [
        (22, 30),
        (46, 54),
    ]


def test_a_gauge_that_is_left_on_is_cut_at_its_silences():
    days = hours(8, 17), hours(17, 32, None), hours(32, 41), hours(41, 50, None, "paused")
    assert shifts_of(*days) == [(8, 17), (32, 41)]


def test_a_day_without_a_microphone_leaves_a_trace():
    assert shifts_of(hours(8, 17), hours(17, 41, None, "no_device"), hours(41, 42)) == [(8, 17), (17, 41), (41, 42)]
