import itertools
import os
import threading
import tracemalloc
from functools import cache

import numpy as np
import psutil
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor import Monitor, score_file
from tests.support import RATE, ROOT, demo, drowsy, hiss, listen, lively, mean_value
from training.features import processing, rooms


@cache
def with_a_pause(rate):
    mono = soxr.resample(np.concatenate([lively(4), hiss(3), drowsy(3), np.zeros(3 * RATE, np.float32)]), RATE, rate)
    return np.stack([mono, mono / 2], axis=1)


@settings(max_examples=12)
@given(st.lists(st.integers(200, 60_000), min_size=1, max_size=5), st.sampled_from([RATE, 44_100]))
def test_readings_do_not_depend_on_block_sizes(sizes, rate):
    samples, readings, at = with_a_pause(rate), [], 0
    with Monitor(sample_rate=rate) as monitor:
        cycle = itertools.cycle(sizes)
        while at < len(samples):
            size = next(cycle)
            readings += monitor.push(samples[at : at + size])
            at += size
        readings += monitor.flush()
    assert readings == listen(samples, sample_rate=rate)
    assert [reading.time for reading in readings] == [hop / 2 for hop in range(1, 27)]


def test_the_demo_rises_from_lively_to_drowsy_in_a_narrowing_band():
    valued = [reading for reading in listen(demo()) if reading.state == "ok"]
    assert valued[0].speech >= 3 and valued[0].time <= 4
    assert valued[10].value + 25 < valued[-1].value > 55 and valued[-1].speech == 20
    assert valued[0].high - valued[0].value > valued[-1].high - valued[-1].value


def test_speech_reaches_the_reading_within_a_second():
    samples, delays = np.concatenate([hiss(2), lively(8)]), []
    with Monitor() as monitor:
        for start in range(0, len(samples), 1600):
            for reading in monitor.push(samples[start : start + 1600]):
                delays.append(start / RATE + 0.1 - reading.time)
                assert reading.speech > 0 or reading.time < 3
    assert len(delays) >= 18 and max(delays) < 1


def test_silence_ends_the_value_but_keeps_the_window_for_five_minutes():
    at = {one.time: one for one in listen(lively(10), hiss(20), lively(2), hiss(310), lively(2))}
    assert (at[20].state, at[27].state, at[27].value) == ("ok", "listening", None)
    assert at[32].state == "ok" and at[32].speech > 10
    assert at[344].state == "listening" and at[344].speech < 3


@pytest.mark.slow
def test_the_same_speech_reads_the_same_much_later_and_memory_is_flat():
    round_, values, resident, traced = np.concatenate([demo(), hiss(14)]), [], [], []
    round_ = round_[: len(round_) // 160 * 160]
    with Monitor() as monitor:
        for number in range(62):
            if number == 50:
                tracemalloc.start()
            values.append([reading.value for reading in monitor.push(round_) if reading.value is not None][-1])
            resident.append(psutil.Process().memory_info().rss)
            traced.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert abs(values[-1] - values[0]) <= 1
    assert min(traced[-3:]) < max(traced[52:55]) + 100e3
    if os.name == "posix":  # wine's heap goes on growing slowly while what Python and NumPy hold does not
        assert resident[-1] < resident[10] + 10e6


def test_gain_and_integer_samples_do_not_matter():
    quiet = np.round(demo() * 32767 * 10 ** (-30 / 20)).astype(np.int16)
    assert mean_value(listen(quiet)) == pytest.approx(mean_value(listen(demo())), abs=1.5)


def test_the_last_reading_of_a_clip_is_its_score(wav):
    samples = np.concatenate([drowsy(8), hiss(1)])
    assert listen(samples)[-1].value == pytest.approx(score_file(wav(samples, subtype="FLOAT")).prediction, abs=0.06)


@pytest.mark.parametrize(
    ("state", "spoil"),
    [
        ("clipping", lambda x: (x * 30).clip(-1, 1) * 0.1),
        ("noisy", lambda x: rooms.mix(x, hiss(10, 1), 0)),
        ("distorted", lambda x: processing.compress(x, 10, 50, np.random.default_rng(0))),
        ("distorted", lambda x: processing.noise_gate(rooms.mix(x, hiss(10, 1), 5), 0.5, np.random.default_rng(0))),
    ],
)
def test_poor_input_is_named_and_has_no_value(wav, state, spoil):
    readings = listen(spoil(lively(10)))
    assert readings[-1].state == state and all(reading.value is None for reading in readings)
    assert score_file(wav(spoil(lively(10)))).prediction is None


@pytest.mark.parametrize("line", [processing.telephone, processing.headset])
def test_a_call_reads_like_the_voice_itself(line):
    heard, clean = listen(line(demo(), np.random.default_rng(0))), listen(demo())
    assert np.mean([reading.state == "ok" for reading in heard[8:]]) > 0.9
    assert heard[-1].value - heard[20].value > 0.7 * (clean[-1].value - clean[20].value)


def test_a_model_that_has_heard_no_telephone_refuses_one():
    old = ROOT / "tests" / "released" / "version1" / "live.model"
    assert listen(rooms.band_limit(lively(10), 8000), model=old)[-1].state == "narrowband"


def test_clipped_speech_stays_out_of_the_window():
    clean, spoilt = listen(drowsy(12))[-1], listen(drowsy(12), hiss(1), (lively(6) * 30).clip(-1, 1), hiss(7))[-1]
    assert spoilt.state == "ok" and spoilt.value == pytest.approx(clean.value, abs=5)


def test_zeros_are_no_signal_within_three_seconds():
    at = {one.time: one for one in listen(lively(6), np.zeros(4 * RATE, np.float32), lively(3))}
    assert (at[7].state, at[8.5].state, at[8.5].value, at[13].state) == ("ok", "no_signal", None, "ok")


def test_a_long_gap_keeps_time_true_and_forgets_the_speech():
    with Monitor() as monitor:
        monitor.push(lively(10))
        during = monitor.skip(8 * 3600, "no_device")
        after = monitor.push(lively(2)) + monitor.flush()
    assert len(during) < 10 and during[-1].state == "no_device"
    assert (after[-1].time, after[-1].state) == (8 * 3600 + 12, "listening")


def test_no_thread_outlives_a_monitor():
    before = set(threading.enumerate())
    Monitor().push(lively(1))  # never closed, only dropped
    assert set(threading.enumerate()) <= before
