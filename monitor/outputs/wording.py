"""The words that go with a reading. They never say more than its whole band supports."""

from monitor.personal.adapted import AdaptedModel
from monitor.personal.changes import describe_changes
from monitor.stream.reading import Reading

KSS_STEPS = (
    "extremely alert",
    "very alert",
    "alert",
    "rather alert",
    "neither alert nor sleepy",
    "some signs of sleepiness",
    "sleepy, but no effort to stay awake",
    "sleepy, some effort to stay awake",
    "very sleepy, fighting sleep",
)
UNSURE = "no clear sign"


def word(reading: Reading) -> str:
    """The verdict, in the words of the scale."""
    traits = reading.scale.traits
    if reading.low is None or reading.verdict is None or traits.middle is None:
        return ""
    if reading.verdict == "drowsy":
        return traits.ends[1] if reading.low > traits.middle else f"still {traits.ends[1]}"
    return {"lively": traits.ends[0], "usual": "near your baseline", "unsure": UNSURE}[reading.verdict]


def changes(reading: Reading, adapted: AdaptedModel) -> str:
    """What the markers hear, if it is beyond this person's usual."""
    if reading.markers is None or adapted.baseline is None:
        return ""
    return describe_changes(reading.markers, reading.speech, adapted.baseline.markers)


def describe(reading: Reading) -> str:
    """The value, its band and its word; or the state."""
    if reading.value is None or reading.low is None or reading.high is None:
        return reading.state
    value, low, high = map(reading.scale.number, (reading.value, reading.low, reading.high))
    return f"{reading.scale} {value} ({low} to {high}) {word(reading)}".rstrip()


def meaning(adapted: AdaptedModel) -> str:
    """What the scale means."""
    card = adapted.model.card
    usual = "like you when rested" if adapted.calibrated else "neutral speech"
    text = card.scale.traits.meaning.format(usual=usual, model=card.name)
    if card.held_out and not adapted.calibrated and not card.scale.traits.is_relative:
        return f"{text} Held-out error {card.held_out.error:.2g}."
    return text
