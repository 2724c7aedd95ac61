"""One prediction for a whole recording."""

from dataclasses import dataclass
from pathlib import Path

from monitor.admission.clips import NO_SPEECH, AdmittedSpeech
from monitor.audio.convert import Converter
from monitor.audio.recording import Recording, read_clip
from monitor.features.running import RunningFeatures
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.model.file import load_model
from monitor.model.model import Model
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


def why_unread(lack: str, *, is_recording: bool = True) -> str:
    """`AdmittedSpeech.lack` in words."""
    return "No speech was found." if lack == NO_SPEECH else advice(lack, is_recording=is_recording)


def score_file(
    path: str | Path, model: Model | None = None, *, channel: int | None = None, track: int | None = None
) -> Score:
    """The prediction of `model`, or of the starter, for a recording. There is no baseline and no minimum.

    `channel` and `track` count from 1. Raises `SleepgaugeError` for a file that cannot be read.
    """
    model = model or load_model()
    recording = Recording(path, channel=channel, track=track, sample_rate=model.systems[0].features.sample_rate)
    outputs, lack = _streamed(model, recording) if model.running else _whole(model, recording)
    prediction = None if outputs is None else model.prediction(outputs)
    return Score(prediction, lack and why_unread(lack), recording.damage, tuple(recording.messages))


def _streamed(model: Model, recording: Recording) -> tuple[Floats | None, str | None]:
    kinds = model.running
    settings, tallies = kinds[0].settings, [features.tally() for features in kinds]
    speech = AdmittedSpeech(recording, settings.front_end, reads_narrowband=settings.reads_narrowband)
    for frames in speech:
        for features, tally in zip(kinds, tallies, strict=True):
            tally.push(features.encode(frames))
    return (None, speech.lack) if speech.lack else (model.outputs([tally.vector() for tally in tallies]), None)


def _whole(model: Model, recording: Recording) -> tuple[Floats | None, str | None]:
    samples = read_clip(recording)
    outputs = model.clip_outputs(samples) if samples.any() else None
    if outputs is None:
        return None, lack_in_clip(model, samples) or NO_SPEECH
    if model.card.task == "regression" and lack_in_clip(model, samples) == NO_SPEECH:
        return None, NO_SPEECH
    return outputs, None


def lack_in_clip(model: Model, samples: Floats) -> str | None:
    """What admission has against a clip at the model's sample rate, as `AdmittedSpeech.lack`."""
    kinds = [system.features for system in model.systems]
    converter = Converter(kinds[0].sample_rate)
    narrowband = all(kind.settings.reads_narrowband for kind in kinds if isinstance(kind, RunningFeatures))
    speech = AdmittedSpeech([converter.push(samples), converter.flush()], SPEECH_FRONT_END, reads_narrowband=narrowband)
    speech.whole()
    return speech.lack
