"""A model as it applies to one person on one microphone."""

from dataclasses import dataclass

from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.model.model import Model
from monitor.model.scales import Scale
from monitor.personal.baseline import Baseline
from monitor.personal.voiceprint import Voiceprint


@dataclass(frozen=True)
class AdaptedModel:
    """`model` has the baseline or the personal fit folded in. `note` says which, for the screen.

    `other_scale` is the one that the profile's check-ins may yet switch it to, or have switched it from.
    `kss_progress` says in a few words how far they have come. `checkins` are their times and ratings.
    """

    model: Model
    voiceprint: Voiceprint | None = None
    calibrated: bool = False
    note: str = ""
    baseline: Baseline | None = None
    other_scale: Scale | None = None
    kss_progress: str = ""
    checkins: tuple[tuple[float, int], ...] = ()

    @property
    def may_alert(self) -> bool:
        return self.calibrated or not self.model.card.needs_baseline

    @property
    def lacks_baseline(self) -> bool:
        """Whether a calibration would turn alerts on."""
        return not self.may_alert and self.takes_profile

    @property
    def takes_profile(self) -> bool:
        return self.model.for_gauge().front_end == SPEECH_FRONT_END

    @property
    def alert_threshold(self) -> float | None:
        """The default one."""
        traits = self.model.card.scale.traits
        return self.baseline.alert_threshold if self.baseline and traits.is_relative else traits.alert_threshold
