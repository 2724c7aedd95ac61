"""From a profile to the model as it applies on one microphone."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from monitor.audio.devices import same_microphone
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.model.band import NORMAL_DEVIATIONS, Band
from monitor.model.model import Card, Model, System
from monitor.model.scales import NEUTRAL_VOICE, RATING_RANGE, Scale
from monitor.personal import kss
from monitor.personal.adapted import AdaptedModel
from monitor.personal.entries import ProfileEntry
from monitor.personal.profile import RECORDING, Profile
from monitor.personal.voiceprint import Voiceprint
from monitor.units import Floats

_MAX_CHECKINS = 120  # the latest; a voice changes over the months, and start-up stays quick
_VOICEPRINT_CHECKINS = 10
_ROOM_VARIANCE = 2.5**2  # points; a change of room or noise moves readings about this much


def adapt(model: Model, profile: Profile, microphone: str | None = None) -> AdaptedModel:
    """The personal KSS model if it has been earned, else the baseline, else the model as it is.

    Entries count if they come from `microphone`, or failing that from recordings. With None, as for a
    replay, those of the microphone last used are the last resort. The result's note says what applies.
    """
    entries = profile.entries()
    adapted = _adapt(model, profile, entries, microphone)
    return replace(adapted, note=f"{adapted.note} {profile.damage}".strip()) if profile.damage else adapted


def _adapt(model: Model, profile: Profile, entries: list[ProfileEntry], microphone: str | None) -> AdaptedModel:
    if model.for_gauge().front_end != SPEECH_FRONT_END:
        return AdaptedModel(model, note="This model has another front end, so no profile applies." * bool(entries))
    rested = _from([entry for entry in entries if entry.kss is None], microphone)
    rated = _from([entry for entry in entries if entry.kss is not None], microphone)[-_MAX_CHECKINS:]
    speaker_filter = None
    if rested or rated:
        heard = [profile.frames(entry) for entry in rested + rated[-_VOICEPRINT_CHECKINS:]]
        speaker_filter = Voiceprint(np.concatenate(heard)).new_filter
    if not model.card.scale.traits.is_relative:
        return AdaptedModel(model, speaker_filter)
    if (rested or rated) and (len(model.systems) > 1 or not len(_bags(model, profile, (rested or rated)[:1]))):
        return AdaptedModel(model, speaker_filter, note="A profile's frames cannot give this model a baseline.")

    verdict = _judge(model, profile, rated) if rated else kss.Verdict("no check-in yet")
    if verdict.missing is None and verdict.held_out:
        note = f"KSS from your {len(rated)} check-ins{_origin(rated, microphone)}; "
        note += f"held-out error {verdict.held_out.error:.1f}."
        return AdaptedModel(_personal(model, verdict, profile.name, rated), speaker_filter, True, note)
    no_kss = f" No KSS: {verdict.missing}." * bool(rated)
    if rested:
        seconds = np.array([entry.seconds for entry in rested])
        bag = seconds @ _bags(model, profile, rested) / seconds.sum()
        note = f"Calibrated on {seconds.sum():.0f} s{_origin(rested, microphone)}.{no_kss}"
        return AdaptedModel(with_baseline(model, bag, float(seconds.sum())), speaker_filter, True, note)
    others = sorted({entry.microphone for entry in entries} - {microphone, RECORDING})
    note = f"Not calibrated on this microphone, only on {', '.join(others)}" if others else "Not calibrated"
    return AdaptedModel(model, speaker_filter, note=f"{note}: when rested, run `sleepgauge calibrate`.{no_kss}")


def with_baseline(model: Model, bag: Floats, seconds: float) -> Model:
    """The model moved so that `bag` reads 50. Its band is now that within one speaker."""
    (system,), band = model.systems, model.card.band
    moved = replace(system, bias=system.bias + NEUTRAL_VOICE - system.outputs(bag))
    own = Band(_ROOM_VARIANCE + band.per_second / seconds, band.per_second, band.deviations)
    return Model(structs.replace(model.card, band=own), (moved,))


def _from(entries: list[ProfileEntry], microphone: str | None) -> list[ProfileEntry]:
    choices = [microphone, RECORDING] if microphone else [RECORDING, *(s.microphone for s in entries[-1:])]
    for choice in choices:
        if chosen := [entry for entry in entries if same_microphone(entry.microphone, choice)]:
            return chosen
    return []


def _origin(entries: list[ProfileEntry], microphone: str | None) -> str:
    if microphone and same_microphone(entries[0].microphone, microphone):
        return ""
    return f" from {entries[0].microphone}" + " (right only if it used this microphone)" * (
        microphone not in (None, RECORDING)
    )


def _bags(model: Model, profile: Profile, entries: list[ProfileEntry]) -> Floats:
    (features,) = model.running
    vectors = (features.describe_unordered(profile.frames(entry)) for entry in entries)
    return np.array([vector for vector in vectors if vector is not None], float).reshape(-1, features.size)


def _judge(model: Model, profile: Profile, rated: list[ProfileEntry]) -> kss.Verdict:
    bags, system = _bags(model, profile, rated), model.systems[0]
    return kss.judge(
        kss.Checkins(
            np.array([entry.time.timestamp() / 3600 for entry in rated]),
            np.array([entry.time.hour + entry.time.minute / 60 for entry in rated]),
            np.array([entry.kss for entry in rated], float),
            bags @ system.weights[:, 0] + system.bias[0],
            bags,
        )
    )


def _personal(starter: Model, verdict: kss.Verdict, name: str, rated: list[ProfileEntry]) -> Model:
    assert verdict.held_out is not None
    (system,), count = starter.systems, len(rated)
    weights = verdict.slope * system.weights[:, 0] + verdict.weights
    per_second = verdict.slope**2 * starter.card.band.per_second
    # The error is itself an estimate from few check-ins, which widens the band as Student's t would.
    band = Band(verdict.held_out.error**2, per_second, NORMAL_DEVIATIONS * (1 + 1 / count))
    metrics = {"method": "waking days left out", "checkins": count, "microphone": rated[0].microphone}
    card = Card(
        name=f"personal ({name})",
        scale=Scale.KSS,
        range=RATING_RANGE,
        band=band,
        held_out=verdict.held_out,
        metrics=metrics,
    )
    return Model(card, (System(system.features, weights[:, None], verdict.slope * system.bias + verdict.bias),))
