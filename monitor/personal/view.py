"""A model as it applies to one person on one microphone."""

from dataclasses import dataclass

from monitor.model.model import Model
from monitor.personal.voiceprint import Voiceprint


@dataclass(frozen=True)
class View:
    """`model` has the baseline or the personal fit folded in. `note` says which, for the screen."""

    model: Model
    voiceprint: Voiceprint | None = None
    calibrated: bool = False
    note: str = ""

    @property
    def may_alert(self) -> bool:
        """Voices differ as much as drowsiness changes one, so the voice scale alerts only with a baseline."""
        return self.calibrated or self.model.card.scale != "voice"
