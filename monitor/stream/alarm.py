"""When high readings become an alert, and when that episode is over."""

from dataclasses import dataclass

from monitor.errors import SleepgaugeError, checked_number
from monitor.personal.adapted import AdaptedModel
from monitor.shifts.log import ABSENCE_SECONDS

_LARGEST = 1e12
_HYSTERESIS_SHARE = 0.05  # of the range, on a corpus's own scale
_EVIDENCE_SECONDS = 15.0
_FASTEST = 2.5  # seconds of evidence for each of speech, so that one odd sentence is never enough
_RECOVERY_SECONDS = 30.0
_RECOVERY_STEPS = 0.5  # under the threshold, where evidence of recovery begins


@dataclass(frozen=True)
class AlertSettings:
    """By default, evidence gathers faster the further readings lie above a threshold that follows the baseline,
    and an alert ends on evidence of recovery.

    With a `threshold` or `speech_seconds`, an alert starts after that much speech (15 s) at the threshold or above.
    With a `hysteresis`, it ends as soon as a reading is that far under the threshold.
    """

    threshold: float | None = None
    hysteresis: float | None = None
    speech_seconds: float | None = None

    def __post_init__(self) -> None:
        if self.threshold is not None:
            checked_number(self.threshold, "an alert threshold", -_LARGEST, _LARGEST)
        if self.hysteresis is not None:
            checked_number(self.hysteresis, "a hysteresis", 0, _LARGEST)
        if self.speech_seconds is not None:
            checked_number(self.speech_seconds, "the seconds of speech for an alert", 0, _LARGEST)


class Alarm:
    """Only new speech counts, for or against. So a pause or another talker neither starts nor ends an alert.

    `threshold` is None while there can be no alert. `note` says why a setting does not apply, if one does not.
    """

    def __init__(self, settings: AlertSettings, adapted: AdaptedModel) -> None:
        self._given = settings
        self._scale = adapted.model.card.scale
        self.active = False
        self._evidence = self._recovery = self._speech_time = 0.0
        self.tune(adapted)

    def tune(self, adapted: AdaptedModel) -> None:
        """Follow another model. On the same scale, an episode goes on."""
        card, settings, self.note = adapted.model.card, self._given, ""
        if settings.threshold is not None and not _is_meant_for(adapted, settings.threshold):
            self.note = (
                f"The alert threshold of {settings.threshold:g} is for the {adapted.other_scale} scale, "
                f"so the default of the {card.scale} scale applies."
            )
            settings = AlertSettings(speech_seconds=settings.speech_seconds)
        if card.scale != self._scale or not adapted.may_alert:
            self._end()
        self._scale, self._settings = card.scale, settings
        self.threshold = adapted.alert_threshold if settings.threshold is None else settings.threshold
        if not adapted.may_alert:
            self.threshold = None
        traits = card.scale.traits
        self._step = traits.alert_step or _HYSTERESIS_SHARE * (card.range[1] - card.range[0])
        self._middle = traits.middle

    def update(self, value: float | None, new_speech_seconds: float, time: float) -> bool:
        """`time` is seconds of stream. Returns whether an alert is on."""
        if time - self._speech_time > ABSENCE_SECONDS:
            self._end()
        if new_speech_seconds:
            self._speech_time = time
        if self.threshold is not None and value is not None and new_speech_seconds:
            (self._recover if self.active else self._gather)(value, self.threshold, new_speech_seconds)
        return self.active

    def _gather(self, value: float, threshold: float, seconds: float) -> None:
        settings = self._settings
        if settings.threshold is None and settings.speech_seconds is None:
            pace = min((value - threshold) / self._step + self._scale.traits.pace_at_threshold, _FASTEST)
            self._evidence = max(0.0, self._evidence + pace * seconds)
        elif value >= threshold:
            self._evidence += seconds
        elif value < threshold - (self._step if settings.hysteresis is None else settings.hysteresis):
            self._evidence = 0.0
        needed = _EVIDENCE_SECONDS if settings.speech_seconds is None else settings.speech_seconds
        self.active = value >= threshold and self._evidence >= needed

    def _recover(self, value: float, threshold: float, seconds: float) -> None:
        if self._settings.hysteresis is not None:
            recovered = value < threshold - self._settings.hysteresis
        else:
            pace = min((threshold - value) / self._step, _FASTEST) - _RECOVERY_STEPS
            self._recovery = max(0.0, self._recovery + pace * seconds)
            back_to_usual = self._middle is not None and value <= self._middle < threshold
            recovered = self._recovery >= _RECOVERY_SECONDS or back_to_usual
        if recovered:
            self._end()

    def _end(self) -> None:
        self.active, self._evidence, self._recovery = False, 0.0, 0.0


def _is_meant_for(adapted: AdaptedModel, threshold: float) -> bool:
    """A threshold that fits both of a profile's scales is meant for the narrower. Raises if it fits neither."""
    card, other = adapted.model.card, adapted.other_scale.traits.limits if adapted.other_scale else None
    fitting = [(high - low, low, high) for low, high in filter(None, (card.range, other)) if low <= threshold <= high]
    if not fitting:
        raise SleepgaugeError(
            f"An alert threshold of {threshold:g} is off the {card.scale} scale. "
            f"Choose one from {card.range[0]:g} to {card.range[1]:g}."
        )
    return min(fitting)[1:] == card.range
