"""On the list that PortAudio gives for a Windows laptop with a headset."""

import sys
from types import SimpleNamespace

import pytest

from monitor import SleepgaugeError
from monitor.audio.devices import find_microphone, identify, list_microphones, same_microphone

ARRAY, HEADSET = "Microphone Array (Realtek(R) Audio)", "Headset Microphone (USB Audio Device)"
HOST_APIS = {
    "MME": ["Microsoft Sound Mapper - Input", ARRAY[:31], HEADSET[:31]],
    "Windows DirectSound": ["Primary Sound Capture Driver", ARRAY, HEADSET],
    "Windows WASAPI": [HEADSET, ARRAY],
    "Windows WDM-KS": ["Microphone Array (Realtek HD Audio Mic input)"],
}


@pytest.fixture(autouse=True)
def windows(monkeypatch):
    devices = [
        {"name": name, "hostapi": api, "max_input_channels": 2, "default_samplerate": 48_000}
        for api, names in enumerate(HOST_APIS.values())
        for name in names
    ]
    apis = [{"name": name, "default_input_device": at} for name, at in zip(HOST_APIS, (1, 3, 7, 8), strict=True)]
    fake = SimpleNamespace(
        PortAudioError=RuntimeError,
        query_hostapis=lambda: apis,
        query_devices=lambda kind=None: {"index": 1} if kind else devices,
    )
    monkeypatch.setitem(sys.modules, "sounddevice", fake)


def test_each_microphone_is_listed_once_under_its_whole_name():
    assert [(device.name, device.is_default) for device in list_microphones()] == [(HEADSET, False), (ARRAY, True)]


@pytest.mark.parametrize("wanted", [None, "Microphone Array", "realtek", ARRAY, ARRAY[:31], "1", "4", "7"])
def test_every_way_to_name_a_microphone_gives_one_identity_and_one_host_api(wanted):
    device = find_microphone(wanted)
    assert (identify(device), device.index) == (ARRAY, 7)
    assert find_microphone(device.name) == device


def test_a_name_that_fits_two_microphones_names_both():
    with pytest.raises(SleepgaugeError, match=r"matches Headset.* and Microphone Array"):
        find_microphone("microphone")


def test_only_a_name_cut_as_windows_cuts_it_is_the_same_microphone():
    assert same_microphone(ARRAY[:31], ARRAY) and same_microphone(ARRAY, ARRAY[:31])
    assert not same_microphone("Microphone", "Microphone 2") and not same_microphone(ARRAY, f"{ARRAY} 2")
