from dataclasses import replace

from monitor import Markers
from monitor.personal.changes import TRAITS, comparable, describe_changes
from monitor.personal.usual import Usual

USUAL = Markers(120, 3, 4, 0.2)
USUALS = {name: Usual(comparable(USUAL, name), 0, trait.variation, 9) for name, trait in TRAITS.items()}


def words(seconds=20, **changes):
    return describe_changes(replace(USUAL, **changes), seconds, USUALS)


def test_only_what_lies_beyond_the_usual_spread_gets_a_word():
    assert words(syllables_per_second=3.7, pitch_hz=125, pause_share=None) == ""
    assert words(syllables_per_second=3.2, pitch_spread_semitones=1.5) == "slower (-20%) and flatter than usual"
    assert words(syllables_per_second=5, pitch_hz=150, pause_share=0.5) == (
        "faster (+25%), higher (+25%) and with more pauses than usual"
    )


def test_a_single_sentence_gets_none():
    assert words(seconds=5, pitch_hz=240) == ""
