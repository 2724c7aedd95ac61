"""Each call either works or raises `SleepgaugeError` at once."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from monitor import AlertSettings, Monitor, SleepgaugeError
from tests.support import hiss, listen, lively, posix_only


@pytest.mark.parametrize(
    "call",
    [
        lambda monitor: monitor.skip(float("nan")),
        lambda monitor: monitor.skip(float("inf")),
        lambda monitor: monitor.skip(-1),
        lambda monitor: monitor.skip("2"),
        lambda monitor: monitor.skip(2, "ok"),
        lambda monitor: monitor.push(None),
        lambda monitor: monitor.push(0.5),
        lambda monitor: monitor.push(b"\0\0"),
        lambda monitor: monitor.push([[0.0], [0.0, 0.0]]),
        lambda _: Monitor(16_000),
        lambda _: Monitor(sample_rate=None),
        lambda _: Monitor(hop_seconds=float("nan")),
        lambda _: AlertSettings(speech_seconds=-1),
    ],
)
def test_a_bad_argument_is_refused_and_changes_nothing(call):
    with Monitor() as monitor:
        readings = monitor.push(lively(4)[:32_000])
        with pytest.raises(SleepgaugeError):
            call(monitor)
        assert readings + monitor.push(lively(4)[32_000:]) + monitor.flush() == listen(lively(4))


def test_threads_take_turns_and_may_close_it_meanwhile():
    with Monitor() as monitor, ThreadPoolExecutor(4) as pool:
        readings = [one for some in pool.map(monitor.push, [lively(2)] * 8) for one in some] + monitor.flush()
        assert sorted(readings, key=lambda reading: reading.time) == listen(*[lively(2)] * 8)
        pushing = pool.submit(monitor.push, lively(30))
        while not pushing.done():
            monitor.close()
        assert pushing.result()[-1].state == "ok"


def test_a_call_from_within_a_call_is_refused():
    class Closer:
        def is_other(self, frames, time):
            monitor.close()

    with Monitor(speaker_filter=Closer()) as monitor, pytest.raises(SleepgaugeError, match="middle of another call"):
        monitor.push(lively(3))


@posix_only
@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_forked_child_is_refused_its_parents_monitor_and_can_make_its_own():
    def child():
        with pytest.raises(SleepgaugeError, match="parent process"), monitor:
            monitor.push(lively(1))
        assert listen(lively(5))[-1].state == "ok"

    with Monitor() as monitor:
        monitor.push(lively(4))
        process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
        process.start()
        process.join(120)
        assert process.exitcode == 0 and monitor.push(lively(2))[-1].state == "ok"


def test_no_reading_comes_twice_around_a_long_gap():
    with Monitor(hop_seconds=120) as monitor:
        readings = monitor.push(hiss(130)) + monitor.skip(70) + monitor.push(hiss(45)) + monitor.flush()
    assert np.array_equal([reading.time for reading in readings], [120, 240])
