"""The scales that a reading can be on, and all that differs between them."""

from dataclasses import dataclass
from enum import StrEnum

RATING_RANGE = (1.0, 9.0)
NEUTRAL_VOICE = 50.0
POINTS_PER_STEP = 12.5  # of the voice scale, for each step of a 1-9 label


@dataclass(frozen=True, kw_only=True)
class ScaleTraits:
    title: str  # `{usual}` is what its middle stands for
    meaning: str  # likewise, and `{model}` is the model's name
    limits: tuple[float, float] | None = None  # None: those of the labels
    label_limits: tuple[float, float] | None = None  # of a corpus that trains it
    ends: tuple[str, str] = ("", "")
    unit: str = ""
    number_format: str = ".3g"
    word_margin: float = 0.0  # the share of the band's width by which the band must clear the middle
    is_relative: bool = False  # voices differ as much as drowsiness changes one, so it needs a baseline to alert
    alert_threshold: float | None = None  # None: a baseline sets it, or the user
    alert_step: float | None = None  # so much higher, a second of speech gives a second more of evidence
    pace_at_threshold: float = 1.0  # seconds of evidence for each second of speech

    @property
    def middle(self) -> float | None:
        return self.limits and sum(self.limits) / 2


class Scale(StrEnum):
    """In files, in JSON and in comparisons, a scale is its name."""

    VOICE = "voice"
    KSS = "kss"
    LABEL = "label"

    def __repr__(self) -> str:
        return repr(self.value)

    @property
    def traits(self) -> ScaleTraits:
        return _TRAITS[self]

    def number(self, value: float) -> str:
        return format(value, self.traits.number_format)


_TRAITS = {
    Scale.VOICE: ScaleTraits(
        title="How drowsy the voice sounded (50 is {usual})",
        meaning="How drowsy the voice sounds; 50 is {usual}. Boredom and sadness raise it too.",
        limits=(0.0, 100.0),
        label_limits=RATING_RANGE,
        ends=("lively", "drowsy"),
        number_format=".0f",
        word_margin=0.2,  # readers of no particular mood spread more widely than a normal curve
        is_relative=True,
        alert_step=8.0,
        pace_at_threshold=0.0,  # a day that merely lies there gathers nothing
    ),
    Scale.KSS: ScaleTraits(
        title="Karolinska Sleepiness Scale, predicted",
        meaning="Karolinska Sleepiness Scale: 1 is extremely awake, 9 is fighting sleep.",
        limits=RATING_RANGE,
        label_limits=RATING_RANGE,
        ends=("awake", "sleepy"),
        unit="KSS ",
        number_format=".1f",
        alert_threshold=7.0,  # "sleepy"
        alert_step=0.5,
    ),
    Scale.LABEL: ScaleTraits(
        title="The model's own scale", meaning="The scale of the labels that '{model}' was trained on."
    ),
}
