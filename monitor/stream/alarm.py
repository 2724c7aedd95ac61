"""When a high reading becomes an alert."""

from dataclasses import dataclass

from monitor.errors import SleepgaugeError, checked_number
from monitor.model.scales import Scale

_LARGEST = 1e12
_HYSTERESIS_SHARE = 0.05  # of the range, on a corpus's own scale


@dataclass(frozen=True)
class AlertSettings:
    """An alert starts once readings have stayed at `threshold` or more through `speech_seconds` of new
    speech, and ends `hysteresis` below it. None means the default of the scale."""

    threshold: float | None = None
    hysteresis: float | None = None
    speech_seconds: float = 15.0

    def __post_init__(self) -> None:
        if self.threshold is not None:
            checked_number(self.threshold, "an alert threshold", -_LARGEST, _LARGEST)
        if self.hysteresis is not None:
            checked_number(self.hysteresis, "a hysteresis", 0, _LARGEST)
        checked_number(self.speech_seconds, "the seconds of speech for an alert", 0, _LARGEST)


class Alarm:
    """Time without speech counts for nothing, so one high reading cannot ripen into an alert."""

    def __init__(self, settings: AlertSettings, scale: Scale, limits: tuple[float, float]) -> None:
        threshold = scale.traits.alert_threshold
        hysteresis = scale.traits.alert_hysteresis or _HYSTERESIS_SHARE * (limits[1] - limits[0])
        self._threshold = threshold if settings.threshold is None else settings.threshold
        self._hysteresis = hysteresis if settings.hysteresis is None else settings.hysteresis
        if self._threshold is not None and not limits[0] <= self._threshold <= limits[1]:
            raise SleepgaugeError(
                f"An alert threshold of {self._threshold:g} is off the {scale} scale. "
                f"Choose one from {limits[0]:g} to {limits[1]:g}."
            )
        self._needed_seconds = settings.speech_seconds
        self._high_seconds = 0.0
        self._active = False

    def reset(self) -> None:
        self._high_seconds, self._active = 0.0, False

    def update(self, value: float | None, new_speech_seconds: float) -> bool:
        if self._threshold is None:
            return False
        if value is None:
            if self._active:  # the next alert has to be earned again
                self.reset()
        elif value < self._threshold - self._hysteresis:
            self.reset()
        elif value >= self._threshold:
            self._high_seconds += new_speech_seconds
            self._active = self._high_seconds >= self._needed_seconds
        return self._active
