"""The words that go with a reading. They never say more than its whole band supports."""

import re

from monitor.personal.adapted import AdaptedModel
from monitor.personal.changes import LEAST_SECONDS, describe_changes
from monitor.stream.reading import Reading

# The published English says "alert" for "awake". Here that word is taken: it is the warning of sleepiness.
KSS_STEPS = (
    "extremely awake",
    "very awake",
    "awake",
    "rather awake",
    "neither awake nor sleepy",
    "some signs of sleepiness",
    "sleepy, but no effort to stay awake",
    "sleepy, some effort to stay awake",
    "very sleepy, fighting sleep",
)
RATING_QUESTION = "How sleepy have you felt in the last few minutes?"
QUESTIONS = (  # for someone who does not know what to say
    "What did you do yesterday, from morning to night?",
    "How do you get from your home to the nearest shop?",
    "How do you cook a meal that you often make?",
    "What can you see around you, and what is each thing for?",
)
UNSURE = "no clear sign"
STATE_NAMES = {
    "ok": "reading",
    "listening": "listening",
    "paused": "paused",
    "no_signal": "muted",
    "no_device": "no microphone",
    "lost_audio": "audio lost",
    "clipping": "clipping",
    "noisy": "noisy",
    "narrowband": "narrowband",
    "distorted": "distorted",
    "other_voice": "another voice",
}


def duration(seconds: float) -> str:
    """As 45s, 12m 30s or 8h 02m, which nobody takes for a time of day."""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        minutes = round(seconds / 60)
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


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


def markers_heard(reading: Reading | None, adapted: AdaptedModel) -> list[str]:
    """What the markers hear, in ever fewer words."""
    if reading is None or (markers := reading.markers) is None:
        return ["nothing to describe yet"]
    if changed := changes(reading, adapted):
        bare = re.sub(r" \(.*?\)|with | than usual", "", changed).replace(" and ", ", ")
        return [changed, re.sub(r" \(.*?\)", "", changed), bare]
    figures = {
        "{:.0f} Hz": markers.pitch_hz,
        "{:.1f} syllables a second": markers.syllables_per_second,
        "{:.0%} pauses": markers.pause_share,
    }
    long = ", ".join(form.format(value) for form, value in figures.items() if value is not None)
    short = long.replace("syllables a second", "syl/s")
    is_usual = adapted.baseline is not None and reading.speech >= LEAST_SECONDS
    return [f"as usual: {long}", "as usual"] if is_usual else [long, short]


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
    if card.held_out and adapted.calibrated == bool(card.normalised) and not card.scale.traits.is_relative:
        return f"{text} Held-out error {card.held_out.error:.2g}."
    return text
