"""What admission asks of a speaker filter. `personal.voice_filter` has the one that a profile brings."""

from typing import Protocol

from monitor.frontend.frames import Frames


class SpeakerFilter(Protocol):
    def is_other(self, frames: Frames, time: int) -> bool:
        """Whether the speech of the tick that ends at frame `time` is someone else's. Called in order of time."""
        ...
