"""Erasing what is stored about people. docs/storage.md says how far that reaches."""

import shutil
from contextlib import ExitStack
from dataclasses import dataclass

from monitor.personal.profile import Profile
from monitor.places import cache_folder
from monitor.storage.history import History
from monitor.storage.running import gauges


@dataclass(frozen=True)
class Erasure:
    """Of `everything`, or else of a `profile` with its readings, of the `history`, or of both.

    Raises `SleepgaugeError` for a profile of which nothing is stored.
    """

    profile: Profile | None = None
    history: bool = False
    everything: bool = False

    def __post_init__(self) -> None:
        if self.profile and not self.profile.path.exists():
            readings = History(self.profile.name)
            readings.store_waiting()
            if readings.is_empty():
                raise self.profile.unknown()

    def describe(self) -> str:
        if self.everything:
            names, rest = Profile.names(), ["the history", "training's cache"]
        else:
            names = [self.profile.name] if self.profile else []
            rest = ["the history", "what profiles have learnt from use"] if self.history else []
        return ", ".join([*(f"profile '{name}' with its readings" for name in names), *rest])

    def carry_out(self) -> None:
        """Each step is tried, even if another fails."""
        gauges()  # erases the last reading of any that was killed
        with ExitStack() as steps:  # which run in reverse order
            if self.everything:
                if cache_folder().exists():
                    steps.callback(shutil.rmtree, cache_folder())
                steps.callback(History.erase_all)
                steps.callback(Profile.erase_all)
                return
            if self.profile:
                steps.callback(History(self.profile.name).erase_profile)
                steps.callback(self.profile.erase)
            if self.history:
                for each in Profile.stored():
                    steps.callback(each.erase_days)
                steps.callback(History.erase_all)
