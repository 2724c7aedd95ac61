"""A person's baseline on one microphone: from calibrations, refined by each day of use."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass

import numpy as np
from msgspec import structs

from monitor.audio.devices import same_microphone
from monitor.features.markers import Markers
from monitor.model.band import NORMAL_DEVIATIONS, Band
from monitor.model.model import Model
from monitor.model.scales import NEUTRAL_VOICE
from monitor.personal.changes import TRAITS, comparable
from monitor.personal.days import LONGEST_DAY_SECONDS, REST_SECONDS, Day, Summary
from monitor.personal.entries import ProfileEntry
from monitor.personal.usual import Stretch, Usual, Variation, learn_usual
from monitor.personal.voiceprint import Voice, bundled_space
from monitor.units import Floats

# Of the starter's readings, in points. `python -m benchmarks.personal choose` measures the first two and picks the
# next. Another microphone is taken to move a reading about as much as a telephone line does.
VARIATION = Variation(between_days=2.3**2, per_second=250.0, between_microphones=3.5**2)
ALERT_DEVIATIONS = 3.25  # of a new day's mean; evidence for an alert gathers above this


@dataclass(frozen=True, eq=False)
class Heard:
    """What a model makes of an entry's frames. `vector` is that of its features."""

    entry: ProfileEntry
    vector: Floats
    summary: Summary
    voice: Voice


@dataclass(frozen=True, eq=False)
class Baseline:
    """`source` is the microphone of its calibrations, and `vector` their features."""

    value: Usual
    markers: dict[str, Usual]
    vector: Floats
    source: str
    rested_seconds: float
    learnt_days: int

    @property
    def alert_threshold(self) -> float:
        return float(NEUTRAL_VOICE + ALERT_DEVIATIONS * self.value.day_variance**0.5)

    def apply(self, model: Model) -> Model:
        """The model moved so that the usual reads 50, or as rested, with the band of this person on a new day."""
        if normalised := model.card.normalised:
            band = structs.replace(normalised.band, steady=normalised.band.steady + self.value.error)
            return model.moved(normalised.rested - self.value.mean, structs.replace(model.card, band=band))
        band = Band(self.value.day_variance, self.value.variation.per_second, NORMAL_DEVIATIONS)
        return model.moved(NEUTRAL_VOICE - self.value.mean, structs.replace(model.card, band=band))


def variation_of(model: Model) -> Variation:
    """Another model is taken to vary by the same share of its range as the starter."""
    share = ((model.card.range[1] - model.card.range[0]) / (2 * NEUTRAL_VOICE)) ** 2
    return Variation(*(share * variance for variance in astuple(VARIATION)))


def learn_baseline(
    rested: Sequence[Heard], days: Sequence[Day], model: Model, microphone: str, source: str
) -> Baseline | None:
    """From the calibrations and days of `source`, and then from the days of `microphone` if that is another."""
    rested = [heard for heard in rested if same_microphone(heard.entry.microphone, source)]
    if not rested:
        return None
    foreign = not same_microphone(source, microphone)
    at_source, here = ([day for day in days if same_microphone(day.microphone, name)] for name in (source, microphone))
    day_of = _number_days([*(heard.entry.time.timestamp() for heard in rested), *(day.start for day in days)])

    def learn(read: Callable[[Summary], float | None], general: Variation, *, is_value: bool = False) -> Usual | None:
        def stretches(time: float, summaries: Sequence[Summary]) -> list[Stretch]:
            return [Stretch(day_of[time], s.seconds, value) for s in summaries if (value := read(s)) is not None]

        def of_days(some: Sequence[Day]) -> list[list[Stretch]]:
            return [stretches(day.start, day.summaries) for day in some if not is_value or day.model == model.digest]

        known = [one for heard in rested for one in stretches(heard.entry.time.timestamp(), [heard.summary])]
        usual = learn_usual(known, of_days(at_source), general, high_is_drowsy=is_value)
        if foreign:
            start = usual.on_another_microphone() if usual else None
            return learn_usual([], of_days(here), general, start, high_is_drowsy=is_value)
        return usual

    def marker(name: str) -> Usual | None:
        return learn(lambda summary: comparable(summary.markers, name), TRAITS[name].variation)

    value = learn(lambda summary: summary.value, variation_of(model), is_value=True)
    assert value is not None
    seconds = np.array([heard.entry.seconds for heard in rested])
    return Baseline(
        value,
        {name: usual for name in TRAITS if (usual := marker(name))},
        seconds @ np.array([heard.vector for heard in rested]) / seconds.sum(),
        rested[0].entry.microphone,
        float(seconds.sum()),
        sum(bool(day.summaries) and day.model == model.digest for day in here),
    )


def hear(model: Model, entry: ProfileEntry, frames: Floats) -> Heard | None:
    """None if the model cannot be applied to frames that have no order."""
    numbers = hearing_of(model, frames)
    return None if numbers is None else heard_from(model, entry, numbers)


def hearing_of(model: Model, frames: Floats) -> Floats | None:
    """All that `Heard` needs of the frames, as one array: the pitch and its spread, the voice, and the features."""
    vector = model.running[0].describe_unordered(frames) if len(model.systems) == 1 else None
    if vector is None:
        return None
    pitch, voice = Markers.of_unordered(frames), Voice.of(frames)
    parts = [pitch.pitch_hz or 0, pitch.pitch_spread_semitones or 0], voice.counts, voice.offsets.ravel(), vector
    return np.concatenate(parts, dtype=np.float32)


def heard_from(model: Model, entry: ProfileEntry, numbers: Floats) -> Heard:
    space = bundled_space()
    pitch, counts, offsets, vector = np.split(numbers, np.cumsum([2, len(space["centres"]), space["centres"].size]))
    markers = entry.markers
    if markers == Markers() and pitch[0]:
        markers = Markers(round(float(pitch[0]), 1), round(float(pitch[1]), 2))
    voice = Voice.of_sums(counts, offsets)
    return Heard(entry, vector, Summary(entry.seconds, model.unclipped_value([vector]), markers), voice)


def _number_days(times: list[float]) -> dict[float, int]:
    numbers: dict[float, int] = {}
    first = last = -np.inf
    for time in sorted(times):
        if time - last > REST_SECONDS or time - first > LONGEST_DAY_SECONDS:
            first = time
        numbers[time], last = int(first), time
    return numbers
