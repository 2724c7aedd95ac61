"""Hear sleepiness in a voice. `Monitor` turns samples into readings."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from monitor.errors import SleepgaugeError
    from monitor.features.markers import Markers
    from monitor.model.file import load_model
    from monitor.personal.profile import Profile
    from monitor.stream.alarm import AlertSettings
    from monitor.stream.monitor import Monitor
    from monitor.stream.reading import Reading
    from monitor.stream.run import Listener, Run, RunSettings
    from monitor.stream.score import Score, score_file

__all__ = [
    "AlertSettings",
    "Listener",
    "Markers",
    "Monitor",
    "Profile",
    "Reading",
    "Run",
    "RunSettings",
    "Score",
    "SleepgaugeError",
    "load_model",
    "score_file",
]

_HOMES = {
    "AlertSettings": "stream.alarm",
    "Listener": "stream.run",
    "Markers": "features.markers",
    "Monitor": "stream.monitor",
    "Profile": "personal.profile",
    "Reading": "stream.reading",
    "Run": "stream.run",
    "RunSettings": "stream.run",
    "Score": "stream.score",
    "SleepgaugeError": "errors",
    "load_model": "model.file",
    "score_file": "stream.score",
}


def __getattr__(name: str) -> object:
    # Lazy, so that `sleepgauge --help` does not wait for NumPy and numba.
    if name not in _HOMES:
        raise AttributeError(f"module 'monitor' has no attribute {name!r}")
    return getattr(import_module(f"monitor.{_HOMES[name]}"), name)
