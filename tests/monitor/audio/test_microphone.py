"""On a fake PortAudio and a fake clock."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from monitor import SleepgaugeError
from monitor.audio import devices, microphone
from monitor.audio.source import Gap, take
from tests.support import RATE

TONE = np.sin(2 * np.pi * 200 * np.arange(11_025) / 44_100)


class PortAudioError(Exception):
    pass


@pytest.fixture
def fake(monkeypatch):
    """A device that takes only 44.1 kHz stereo, whatever it claims."""
    device = {"name": "Desk mic", "index": 0, "hostapi": 0, "max_input_channels": 2, "default_samplerate": 96_000}
    state = SimpleNamespace(now=0.0, callback=None, devices=[device], PortAudioError=PortAudioError)

    def stream(samplerate, channels, callback, **_):
        if (samplerate, channels) != (44_100, 2):
            raise PortAudioError("Invalid sample rate")
        state.callback = callback
        return SimpleNamespace(start=lambda: None, close=lambda: None)

    def deliver(blocks, overflow=False):
        for _ in range(blocks):
            state.now += 0.25
            state.callback(np.outer(TONE, (0, 0.5)).astype(np.float32), 11_025, None, overflow)

    state.InputStream, state.deliver = stream, deliver
    state.query_devices = lambda kind=None: device if kind else state.devices
    state.query_hostapis = lambda: [{"name": "ALSA", "default_input_device": 0}]
    monkeypatch.setitem(sys.modules, "sounddevice", state)
    monkeypatch.setattr(microphone, "clock", lambda: state.now)
    return state


def gaps(blocks):
    return [(round(block.seconds, 2), block.state) for block in blocks if isinstance(block, Gap)]


def test_a_device_that_refuses_16_khz_and_mono_is_heard_on_its_live_channel(fake):
    with microphone.Microphone("desk") as source:
        fake.deliver(8)
        samples = np.concatenate(list(take(source, 1.5)))
    assert samples[RATE:].max() == pytest.approx(0.5, abs=1e-3)


def test_a_slow_consumer_loses_counted_audio_and_no_time(fake):
    with microphone.Microphone() as source:
        fake.deliver(400)
        blocks = iter(source)
        queued = [next(blocks) for _ in range(40)]
        fake.deliver(1)
        assert gaps([*queued, next(blocks)]) == [(90.0, "lost_audio")]


@pytest.mark.parametrize(("seconds", "overflow"), [(0.1, True), (8 * 3600, False)])
def test_an_overflow_or_a_suspend_is_a_gap_of_its_length(fake, seconds, overflow):
    with microphone.Microphone() as source:
        fake.deliver(2)
        fake.now += seconds
        fake.deliver(1, overflow)
        blocks = iter(source)
        assert gaps(next(blocks) for _ in range(4)) == [(seconds, "lost_audio")]


def test_errors_name_the_mend(fake):
    with pytest.raises(SleepgaugeError, match="sleepgauge devices"):
        devices.find_microphone("headset")
    fake.devices = []
    with pytest.raises(SleepgaugeError, match="Connect one"):
        devices.find_microphone(None)
