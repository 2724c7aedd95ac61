"""From a profile to the model as it applies on one microphone."""

import time
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

import numpy as np

from monitor.audio.devices import same_microphone
from monitor.features.markers import SPEECH_MARKERS
from monitor.frontend.frames import Frames
from monitor.frontend.settings import REVISION, SPEECH_FRONT_END
from monitor.model.band import NORMAL_DEVIATIONS, Band
from monitor.model.model import Card, Model, System
from monitor.model.scales import NEUTRAL_VOICE, RATING_RANGE, Scale
from monitor.personal import kss
from monitor.personal.adapted import AdaptedModel
from monitor.personal.baseline import VARIATION, Baseline, hear, learn_baseline
from monitor.personal.entries import ProfileEntry, checkins_of, unordered
from monitor.personal.person import Person
from monitor.personal.profile import RECORDING, Profile
from monitor.units import FRAME_RATE, Floats


def adapt(model: Model, profile: Profile, microphone: str | None = None, now: float | None = None) -> AdaptedModel:
    """The personal KSS model if it has been earned, else the baseline, else the model as it is.

    Calibrations count if they come from `microphone`, or failing that from recordings. With None, as for a
    replay, those of the microphone last used are the last resort. `now` is in seconds since 1970. The result's
    note says what applies.
    """
    if model.for_gauge().front_end != SPEECH_FRONT_END:
        note = "This model has another front end, so no profile applies." if profile.entries() else ""
        adapted = AdaptedModel(model, note=note)
    else:
        adapted = _adapt(model, Person(model, profile, time.time() if now is None else now), profile.name, microphone)
    return replace(adapted, note=f"{adapted.note} {profile.damage}".strip()) if profile.damage else adapted


def adapt_to_speech(model: Model, rested: Frames) -> AdaptedModel:
    """The model with a baseline from `rested` speech, which is stored nowhere. As it is, if it can use none."""
    plain, seconds = AdaptedModel(model), len(rested) / FRAME_RATE
    markers = SPEECH_MARKERS.of_frames(rested)
    entry = ProfileEntry(0, datetime.now().astimezone(), None, RECORDING, seconds, REVISION, markers)
    heard = hear(model, entry, unordered(rested.values)) if plain.lacks_baseline else None
    baseline = learn_baseline([heard], [], model, RECORDING, RECORDING) if heard else None
    return AdaptedModel(baseline.apply(model), calibrated=True, baseline=baseline) if baseline else plain


def rated_readings(model: Model, profile: Profile) -> list[tuple[float, int]]:
    """What the model, which knows no rating, reads in each check-in against its baseline; and the rating."""
    person = Person(model, profile, time.time())
    usual = _usual_by_microphone(person, ())
    pairs = ((heard.summary.value - usual[heard.entry.microphone][0], heard.entry.kss) for heard in person.rated)
    return [(NEUTRAL_VOICE + value, rating) for value, rating in pairs if rating]


def _usual_by_microphone(person: Person, also: Iterable[str]) -> dict[str, tuple[float, Floats | float]]:
    """The value and the features that the check-ins of each microphone count against."""
    names = {*also, *(heard.entry.microphone for heard in person.rated)}
    baselines = {name: person.baseline(name, person.last_resorts) for name in names}
    return {name: (own.value.mean, own.vector) if own else (NEUTRAL_VOICE, 0.0) for name, own in baselines.items()}


def _adapt(model: Model, person: Person, name: str, microphone: str | None) -> AdaptedModel:
    here = microphone or RECORDING
    baseline = person.baseline(here, [RECORDING] if microphone else person.last_resorts)
    plain = AdaptedModel(model, person.voiceprint, baseline=baseline, checkins=checkins_of(person.entries))
    if not model.card.needs_baseline:
        return plain
    if person.entries and not person.heard:
        return replace(plain, note="A profile's frames cannot give this model a baseline.")

    times, ratings = np.array(checkins_of(heard.entry for heard in person.rated)).reshape(-1, 2).T
    is_relative, no_kss = model.card.scale.traits.is_relative, ""
    plain = replace(plain, kss_progress=kss.progress(times / 3600, ratings) if is_relative else "")
    if person.rated and is_relative:
        plain = replace(plain, other_scale=Scale.KSS)
        if baseline or microphone is None or person.has_rated_on(here) or person.has_rated_on(RECORDING):
            personal = _personal(model, person, name, here)
            if isinstance(personal, Model):
                assert personal.card.held_out is not None
                count, error = len(person.rated), personal.card.held_out.error
                note = f"KSS from your {count} check-ins; held-out error {error:.1f}."
                earned = replace(plain, note=note, kss_progress=f"earned: {count} check-ins, error {error:.1f}")
                return replace(earned, model=personal, calibrated=True, other_scale=model.card.scale)
            no_kss = f" No KSS: {personal}."
    if baseline:
        return replace(plain, model=baseline.apply(model), calibrated=True, note=_origin(baseline, here) + no_kss)
    others = sorted({entry.microphone for entry in person.entries} - {microphone, RECORDING})
    note = f"Not calibrated on this microphone, only on {', '.join(others)}" if others else "Not calibrated"
    return replace(plain, note=f"{note}: when rested, run `sleepgauge calibrate`.{no_kss}")


def _origin(baseline: Baseline, microphone: str) -> str:
    text, days = f"Calibrated on {baseline.rested_seconds:.0f} s", baseline.learnt_days
    if foreign := not same_microphone(baseline.source, microphone):
        text += f" from {baseline.source}"
    if days:
        return f"{text}, and refined by {days} day{'s' if days > 1 else ''} of use."
    return f"{text}, so the band is wider on this microphone." if foreign else f"{text}."


def _personal(starter: Model, person: Person, name: str, microphone: str) -> Model | str:
    """The personal KSS model, or what it still lacks. Each check-in counts against its microphone's baseline."""
    (system,), rated = starter.systems, person.rated
    usual = _usual_by_microphone(person, [microphone])
    bags = np.array([heard.vector for heard in rated], float)
    fit = kss.judge(
        kss.Checkins(
            np.array([heard.entry.time.timestamp() / 3600 for heard in rated]),
            np.array([heard.entry.time.hour + heard.entry.time.minute / 60 for heard in rated]),
            np.array([heard.entry.kss for heard in rated], float),
            np.array([heard.summary.value - usual[heard.entry.microphone][0] for heard in rated]),
            np.array([heard.vector - usual[heard.entry.microphone][1] for heard in rated], float),
            bags.mean(axis=0),
        )
    )
    if fit.missing or fit.held_out is None:
        return str(fit.missing)
    (value, bag), count = usual[microphone], len(rated)
    weights = fit.slope * system.weights[:, 0] + fit.weights
    bias = fit.slope * (system.bias - value) - np.sum(bag * fit.weights) + fit.bias
    own = person.baseline(microphone, person.last_resorts)
    known = person.has_rated_on(microphone) or (own and same_microphone(own.source, microphone))
    steady = fit.held_out.error**2 + (0 if known else fit.slope**2 * VARIATION.between_microphones)
    # The error is itself an estimate from few check-ins, which widens the band as Student's t would.
    band = Band(steady, fit.slope**2 * starter.card.band.per_second, NORMAL_DEVIATIONS * (1 + 1 / count))
    card = Card(
        name=f"personal ({name})",
        scale=Scale.KSS,
        range=RATING_RANGE,
        band=band,
        held_out=fit.held_out,
        metrics={"method": "waking days left out", "checkins": count, "microphone": microphone},
    )
    return Model(card, (System(system.features, weights[:, None], bias),))
