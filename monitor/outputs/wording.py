"""The words that go with a reading. They never say more than its whole band supports."""

from monitor.personal.view import View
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
# For each scale: its middle, and the share of the band's width by which the band must clear it. Readers
# of no particular mood spread more widely than a normal curve, so the voice scale asks for a margin.
_MIDDLES = {"voice": (50.0, 0.2), "kss": (5.0, 0.0)}
ENDS = {"voice": ("lively", "drowsy"), "kss": ("alert", "sleepy"), "label": ("", "")}


def word(reading: Reading) -> str:
    if reading.low is None or reading.high is None or reading.scale not in _MIDDLES:
        return ""
    (middle, share), (below, above) = _MIDDLES[reading.scale], ENDS[reading.scale]
    margin = share * (reading.high - reading.low)
    return below if reading.high < middle - margin else above if reading.low > middle + margin else UNSURE


def number(value: float, scale: str) -> str:
    return f"{value:.0f}" if scale == "voice" else f"{value:.1f}" if scale == "kss" else f"{value:.3g}"


def describe(reading: Reading) -> str:
    """The value, its band and its word; or the state."""
    if reading.value is None or reading.low is None or reading.high is None:
        return reading.state
    value, low, high = (number(x, reading.scale) for x in (reading.value, reading.low, reading.high))
    return f"{reading.scale} {value} ({low} to {high}) {word(reading)}".rstrip()


def meaning(view: View) -> str:
    """What the scale means."""
    card = view.model.card
    if card.scale == "voice":
        fifty = "like you when rested" if view.calibrated else "neutral speech"
        return f"How drowsy the voice sounds; 50 is {fifty}. Boredom and sadness raise it too."
    error = f" Held-out error {card.held_out.error:.2g}." if card.held_out and not view.calibrated else ""
    if card.scale == "kss":
        return f"Karolinska Sleepiness Scale: 1 is extremely alert, 9 is fighting sleep.{error}"
    return f"The scale of the labels that '{card.name}' was trained on.{error}"
