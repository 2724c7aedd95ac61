"""Markers against what is usual for one person, in plain words. They describe the voice, and claim no more."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import exp, log

from monitor.features.markers import Markers
from monitor.personal.usual import Usual, Variation

_BEYOND_DEVIATIONS = 2.2  # of each; with four of them, one in ten readings of usual speech gets a word
LEAST_SECONDS = 8  # of speech; a sentence has a melody of its own


@dataclass(frozen=True)
class Trait:
    """`below` and `above` may hold `{change}`, a percentage. A ratio is compared by its logarithm."""

    below: str
    above: str
    is_ratio: bool
    variation: Variation


# `python -m benchmarks.personal choose` measures the variations; those between microphones are guesses.
TRAITS = {
    "syllables_per_second": Trait("slower ({change})", "faster ({change})", True, Variation(0.052**2, 0.097, 0.04**2)),
    "pitch_spread_semitones": Trait("flatter", "more melodic", True, Variation(0.15**2, 0.69, 0.1**2)),
    "pitch_hz": Trait("lower ({change})", "higher ({change})", True, Variation(0.055**2, 0.047, 0.02**2)),
    "pause_share": Trait("with fewer pauses", "with more pauses", False, Variation(0.031**2, 0.035, 0.04**2)),
}


def comparable(markers: Markers, name: str) -> float | None:
    value: float | None = getattr(markers, name)
    if value is None or not TRAITS[name].is_ratio:
        return value
    return log(value) if value > 0 else None


def describe_changes(markers: Markers, seconds: float, usuals: Mapping[str, Usual]) -> str:
    """As "slower (-14%) and flatter than usual", or nothing if all lies within the usual spread."""
    words = []
    for name, usual in usuals.items() if seconds >= LEAST_SECONDS else ():
        value, trait = comparable(markers, name), TRAITS[name]
        if value is not None and abs(usual.deviations(value, seconds)) > _BEYOND_DEVIATIONS:
            text = trait.above if value > usual.mean else trait.below
            words.append(text.format(change=f"{exp(value - usual.mean) - 1:+.0%}"))
    if not words:
        return ""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]])) + " than usual"
