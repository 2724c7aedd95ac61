"""Hear sleepiness in a voice. `Monitor` turns samples into readings."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from monitor.errors import SleepgaugeError
    from monitor.model.file import load_model
    from monitor.stream.clips import score_file
    from monitor.stream.monitor import Monitor
    from monitor.stream.reading import Reading

__all__ = ["Monitor", "Reading", "SleepgaugeError", "load_model", "score_file"]

_HOMES = {
    "Monitor": "stream.monitor",
    "Reading": "stream.reading",
    "SleepgaugeError": "errors",
    "load_model": "model.file",
    "score_file": "stream.clips",
}


def __getattr__(name: str) -> object:
    # Lazy, so that `sleepgauge --help` does not wait for NumPy and numba.
    if name not in _HOMES:
        raise AttributeError(f"module 'monitor' has no attribute {name!r}")
    return getattr(import_module(f"monitor.{_HOMES[name]}"), name)
