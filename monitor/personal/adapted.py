"""A model as it applies to one person on one microphone."""

from collections.abc import Callable
from dataclasses import dataclass

from monitor.admission.speaker import SpeakerFilter
from monitor.model.model import Model


@dataclass(frozen=True)
class AdaptedModel:
    """`model` has the baseline or the personal fit folded in. `note` says which, for the screen."""

    model: Model
    new_speaker_filter: Callable[[], SpeakerFilter] | None = None  # a filter has a memory, so each stream gets its own
    calibrated: bool = False
    note: str = ""

    @property
    def may_alert(self) -> bool:
        return self.calibrated or not self.model.card.scale.traits.is_relative
