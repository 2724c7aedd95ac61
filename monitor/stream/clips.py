"""One prediction for a whole recording."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from monitor.audio.convert import Converter
from monitor.audio.recording import Recording, read_clip
from monitor.frontend import quality
from monitor.frontend.chain import FrontEnd
from monitor.frontend.level import TIME
from monitor.frontend.settings import FrontEndSettings
from monitor.model.bags import Tally
from monitor.model.file import load_model
from monitor.model.model import Model
from monitor.stream.reading import STATES
from monitor.stream.screen import LEAK
from monitor.units import Floats

_CREDIT_FRAMES = 200  # a long recording holds speech if this much comes close together
_CREDIT_SHARE = 0.1  # a short one, if this share of it does
NO_SPEECH = "No speech was found."


@dataclass(frozen=True)
class Score:
    """`prediction` is None where there is nothing to read, and `note` then says why."""

    prediction: float | str | None
    note: str | None = None
    damage: str | None = None


class Speech:
    """Iterates over the readable frames of speech in blocks of samples. Afterwards, see `lack`."""

    def __init__(self, blocks: Iterable[Floats], settings: FrontEndSettings, *, reads_narrowband: bool) -> None:
        self._blocks = blocks
        self._settings = settings
        self._reads_narrowband = reads_narrowband
        self._kept = self._refused = self._heard = 0
        self._lowest, self._credit = np.inf, 0.0
        self._fault = ""

    def __iter__(self) -> Iterator[Floats]:
        with closing(FrontEnd(self._settings)) as front_end:
            held = None  # the last block goes in with the end of the stream, so a short clip is one step
            for block in self._blocks:
                if held is not None:
                    yield from self._screen(*front_end.push(held, wait=False))
                held = block
            if held is not None:
                yield from self._screen(*front_end.push(held, last=True))
            self._heard = front_end.settled

    @property
    def lack(self) -> str | None:
        """Why the frames deserve no value, if they do not."""
        if not self._credit or self._credit < min(_CREDIT_FRAMES, _CREDIT_SHARE * self._heard):
            return NO_SPEECH
        return STATES[self._fault] if self._refused > self._kept else None

    def _screen(self, frames: Floats, marks: Floats) -> Iterator[Floats]:
        if not len(frames):
            return
        # The most credit that `Trust` would have given, without its loop.
        balance = self._kept + self._refused + np.arange(len(frames)) - LEAK * marks[:, TIME]
        lowest = np.minimum(np.minimum.accumulate(balance), self._lowest)
        self._lowest, self._credit = lowest[-1], max(self._credit, (balance - lowest).max())
        if fault := quality.fault(marks, reads_narrowband=self._reads_narrowband):
            self._fault, self._refused = fault, self._refused + len(frames)
        else:
            self._kept += len(frames)
            yield frames


def score_file(path: str | Path, model: Model | None = None) -> Score:
    """The prediction of `model`, or of the starter, for a recording. There is no baseline and no minimum.

    Raises `SleepgaugeError` for a file that cannot be read.
    """
    model = model or load_model()
    recording = Recording(path)
    if parts := model.streamable():
        settings, tally = parts[0].settings, Tally(parts[0])
        speech = Speech(recording, settings.front_end, reads_narrowband=settings.reads_narrowband)
        for frames in speech:
            tally.add(frames)
        if speech.lack:
            return Score(None, speech.lack, recording.damage)
        return Score(model.prediction(model.outputs([tally.bag()])), None, recording.damage)

    recording = Recording(path, sample_rate=model.systems[0].features.sample_rate)
    samples = read_clip(recording)
    outputs = clip_outputs(model, samples) if samples.any() else None
    if outputs is None or (model.card.task == "regression" and not _holds_speech(samples, recording)):
        return Score(None, NO_SPEECH, recording.damage)
    return Score(model.prediction(outputs), None, recording.damage)


def clip_outputs(model: Model, samples: Floats) -> Floats | None:
    """A model's outputs for a clip treated as training treats it, or None if the gate leaves nothing."""
    vectors = [system.features.of_clip(samples) for system in model.systems]
    found = [vector for vector in vectors if vector is not None]
    return model.outputs(found) if len(found) == len(vectors) else None


def _holds_speech(samples: Floats, recording: Recording) -> bool:
    converter = Converter(recording.sample_rate)
    blocks = [converter.push(samples), converter.flush()]
    speech = Speech(blocks, FrontEndSettings(level=True, gate=True), reads_narrowband=True)
    for _ in speech:
        pass
    return speech.lack != NO_SPEECH
