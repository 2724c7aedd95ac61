import numpy as np
import pytest

from monitor import Monitor
from monitor.features import running
from monitor.frontend import bulk
from tests.support import RATE, demo, drowsy, hiss, listen, lively


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr(bulk, "_STRETCH_FRAMES", 700)
    monkeypatch.setattr(running, "_THREAD_FRAMES", 100)


def test_readings_are_one_streams_whatever_the_number_of_cores(monkeypatch):
    parts, found = (demo(), np.zeros(20 * RATE, np.float32), drowsy(12)), []
    for threads in (1, 3):
        monkeypatch.setattr(bulk, "thread_count", lambda count=threads: count)
        monkeypatch.setattr(running, "thread_count", bulk.thread_count)
        found.append(listen(*parts, bulk=True))
    serial = listen(*parts)
    assert found[0] == found[1] and [one.state for one in found[0]] == [one.state for one in serial]
    assert [one.value for one in found[0]] == pytest.approx([one.value for one in serial], abs=0.3)


@pytest.mark.parametrize("more", [(lively, 120), (hiss, 2000)], ids=["speech", "silence"])
def test_it_holds_back_only_a_few_stretches(monkeypatch, more):
    monkeypatch.setattr(bulk, "thread_count", lambda: 2)
    samples = np.concatenate([lively(5), more[0](more[1])])
    with Monitor(bulk=True) as monitor:
        assert monitor.push(samples)[-1].time > 0.6 * len(samples) / RATE
