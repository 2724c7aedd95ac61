"""One prediction for a whole recording."""

from dataclasses import dataclass, replace
from pathlib import Path

from monitor.admission.clips import NO_SPEECH, AdmittedSpeech
from monitor.admission.speaker import SpeakerFilter
from monitor.audio.convert import Converter
from monitor.audio.recording import Recording, read_clip
from monitor.features.markers import SPEECH_MARKERS, MarkerFeatures, Markers
from monitor.features.running import RunningFeatures
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.model.file import load_model
from monitor.model.model import Model
from monitor.personal.adapted import AdaptedModel
from monitor.personal.voice_filter import VoiceFilter
from monitor.stream.reading import advice
from monitor.units import Floats


@dataclass(frozen=True)
class Score:
    """`prediction` is None where there is nothing to read, and `note` then says why.

    `damage` says what was wrong with a file that was read in part. `messages` has that, and anything else that
    its user should know.
    """

    prediction: float | str | None
    note: str | None = None
    damage: str | None = None
    messages: tuple[str, ...] = ()
    markers: Markers | None = None


def why_unread(lack: str, *, is_recording: bool = True) -> str:
    """`AdmittedSpeech.lack` in words."""
    return "No speech was found." if lack == NO_SPEECH else advice(lack, is_recording=is_recording)


def score_file(
    path: str | Path,
    model: Model | AdaptedModel | None = None,
    *,
    channel: int | None = None,
    track: int | None = None,
    markers: bool = False,
) -> Score:
    """The prediction of `model`, or of the starter, for a recording. It needs no minimum of speech.

    An adapted model brings its baseline and leaves out other voices. `channel` and `track` count from 1.
    Raises `SleepgaugeError` for a file that cannot be read.
    """
    adapted = model if isinstance(model, AdaptedModel) else AdaptedModel(model or load_model())
    model, voiceprint = adapted.model, adapted.voiceprint
    recording = Recording(path, channel=channel, track=track, sample_rate=model.systems[0].features.sample_rate)
    if model.running:
        score = _streamed(model, recording, VoiceFilter(voiceprint) if voiceprint else None, markers=markers)
    else:
        score = _whole(model, recording, markers=markers)
    return replace(score, damage=recording.damage, messages=tuple(recording.messages))


def _streamed(model: Model, recording: Recording, speaker_filter: SpeakerFilter | None, *, markers: bool) -> Score:
    settings = model.running[0].settings
    kinds = (*model.running, MarkerFeatures.beside(settings)) if markers else model.running
    tallies = [features.tally() for features in kinds]
    speech = AdmittedSpeech(
        recording, settings.front_end, reads_narrowband=settings.reads_narrowband, speaker_filter=speaker_filter
    )
    for frames in speech:
        for features, tally in zip(kinds, tallies, strict=True):
            tally.push(features.encode_on_all_cores(frames))
    if speech.lack:
        return Score(None, why_unread(speech.lack))
    vectors = [tally.vector() for tally in tallies]
    found = Markers.of_vector(vectors.pop()) if markers else None
    return Score(model.prediction(model.outputs(vectors)), markers=found)


def _whole(model: Model, recording: Recording, *, markers: bool) -> Score:
    samples = read_clip(recording)
    outputs = model.clip_outputs(samples) if samples.any() else None
    if outputs is not None and model.card.task != "regression" and not markers:
        return Score(model.prediction(outputs))
    speech = _speech_in_clip(model, samples)
    frames = speech.whole()
    if outputs is None or (model.card.task == "regression" and speech.lack == NO_SPEECH):
        return Score(None, why_unread(speech.lack or NO_SPEECH))
    found = SPEECH_MARKERS.of_frames(frames) if markers and frames else None
    return Score(model.prediction(outputs), markers=found)


def lack_in_clip(model: Model, samples: Floats) -> str | None:
    """What admission has against a clip at the model's sample rate, as `AdmittedSpeech.lack`."""
    speech = _speech_in_clip(model, samples)
    speech.whole()
    return speech.lack


def _speech_in_clip(model: Model, samples: Floats) -> AdmittedSpeech:
    kinds = [system.features for system in model.systems]
    converter = Converter(kinds[0].sample_rate)
    narrowband = all(kind.settings.reads_narrowband for kind in kinds if isinstance(kind, RunningFeatures))
    return AdmittedSpeech([converter.push(samples), converter.flush()], SPEECH_FRONT_END, reads_narrowband=narrowband)
