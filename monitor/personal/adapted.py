"""A model as it applies to one person on one microphone."""

from dataclasses import dataclass

from monitor.model.model import Model
from monitor.model.scales import Scale
from monitor.personal.baseline import Baseline
from monitor.personal.voiceprint import Voiceprint


@dataclass(frozen=True)
class AdaptedModel:
    """`model` has the baseline or the personal fit folded in. `note` says which, for the screen.

    `other_scale` is the one that the profile's check-ins may yet switch it to, or have switched it from.
    """

    model: Model
    voiceprint: Voiceprint | None = None
    calibrated: bool = False
    note: str = ""
    baseline: Baseline | None = None
    other_scale: Scale | None = None

    @property
    def may_alert(self) -> bool:
        return self.calibrated or not self.model.card.scale.traits.is_relative

    @property
    def alert_threshold(self) -> float | None:
        """The default one."""
        traits = self.model.card.scale.traits
        return self.baseline.alert_threshold if self.baseline and traits.is_relative else traits.alert_threshold
