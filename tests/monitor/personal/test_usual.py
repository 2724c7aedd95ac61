import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.personal.usual import Stretch, Variation, learn_usual

GENERAL = Variation(between_days=9, per_second=180, between_microphones=16)
RESTED = [Stretch(0, 30, 50)]


def days(*means, start=1):
    return [[Stretch(day, 20, mean + offset) for offset in (-3, 3) * 5] for day, mean in enumerate(means, start)]


def learnt(*means):
    return learn_usual(RESTED, days(*means), GENERAL, high_is_drowsy=True)


def test_one_calibration_carries_its_days_offset_and_its_own_chance():
    usual = learnt()
    assert (usual.mean, usual.error, usual.day_variance) == pytest.approx((50, 9 + 6, 9 + 6 + 9))
    assert usual.deviations(50 + 33**0.5, 20) == pytest.approx(1)
    assert usual.on_another_microphone().day_variance == pytest.approx(24 + 16)
    assert learn_usual([], [], GENERAL) is None


def test_more_of_one_day_cannot_average_that_days_offset_away():
    usual = learn_usual(RESTED, days(50, start=0) * 20, GENERAL)
    assert 9 < usual.error < 9.2 and usual.days == 1


def test_days_move_the_mean_and_narrow_the_spread():
    few, many = learnt(46, 46), learnt(*[46] * 20)
    assert 50 > few.mean > many.mean == pytest.approx(46, abs=0.3)
    assert learnt().day_variance > few.day_variance > many.day_variance


def test_a_person_who_varies_more_gets_a_wider_band_within_a_limit():
    steady, varied = learnt(*[49, 50] * 10), learnt(*[42, 52] * 10)
    assert steady.variation.between_days < 4 and varied.variation.between_days == pytest.approx(1.3 * 9)
    noisy = learn_usual(RESTED, [[Stretch(1, 20, 50 + offset) for offset in (-8, 8) * 15]], GENERAL)
    assert noisy.variation.per_second > 4 * steady.variation.per_second


@given(st.lists(st.floats(50, 90), max_size=30))
def test_no_run_of_bad_days_raises_the_baseline_beyond_its_own_error(means):
    assert learnt(*means).mean <= 50 + 15**0.5 + 1e-9
    settled = learnt(*[50] * 10)
    assert learnt(*[50] * 10, *means).mean <= 50 + settled.error**0.5 + 1e-9 < 51


def test_a_clearly_drowsy_or_strange_day_is_not_learnt_at_all():
    assert learnt(61).days == learnt(34).days == 1 and learnt(59).days == learnt(36).days == 2


def test_a_baseline_from_elsewhere_gives_way_to_this_microphones_days():
    start = learnt().on_another_microphone()
    assert learn_usual([], [], GENERAL, start) == start
    assert learn_usual([], days(42, 42), GENERAL, start).mean < 44


def test_the_band_holds_nine_new_days_in_ten_both_when_new_and_when_learnt():
    rng = np.random.default_rng(0)

    def day(number, count):
        return [Stretch(number, 20, value) for value in rng.normal(rng.normal(0, 3), 3, count)]

    for earlier in (0, 6):
        usuals = (
            learn_usual(day(0, 1), [day(1 + at, 10) for at in range(earlier)], GENERAL, high_is_drowsy=True)
            for _ in range(1000)
        )
        assert 0.86 < np.mean([abs(usual.deviations(day(9, 1)[0].value, 20)) < 1.645 for usual in usuals]) < 0.94


def test_a_skipped_day_spares_later_ones_and_stretches_count_by_their_length():
    assert learnt(80, 46) == learnt(46)
    assert learn_usual([Stretch(0, 30, 50), Stretch(0, 10, 58)], [], GENERAL).mean == pytest.approx(52)


def test_only_a_quantity_whose_rise_means_drowsy_is_held_down():
    assert learn_usual(RESTED, days(*[58] * 20), GENERAL).mean > 57 > 54 > learnt(*[58] * 20).mean


def test_a_start_from_elsewhere_counts_by_its_error():
    start = learnt()
    assert learn_usual([Stretch(1, 30, 44)], [], GENERAL, start).mean == pytest.approx(47)
