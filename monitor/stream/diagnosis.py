"""Checks the model, PortAudio, the microphone and its sound."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from monitor.admission.clips import NO_SPEECH, AdmittedSpeech
from monitor.audio import portaudio
from monitor.audio.microphone import Microphone
from monitor.audio.source import Gap, take
from monitor.errors import SleepgaugeError
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.model.file import load_model
from monitor.stream.reading import STATES
from monitor.stream.warmup import warm_up
from monitor.units import FRAME_RATE, SAMPLE_RATE, Floats

_LISTEN_SECONDS = 5
_FAINT_DB = -60  # a voice under this is close to the noise of 16 bits
_LOUD_ROOM_DB = -35


@dataclass(frozen=True)
class Finding:
    topic: str
    fine: bool
    text: str


def diagnose(model_path: str | None, device: str | None, prompt: Callable[[str], None]) -> Iterator[Finding]:
    reads_narrowband = True
    try:
        model = load_model(model_path)
        reads_narrowband = model.for_gauge().reads_narrowband
        yield Finding("Model", True, f"{model.card.name}, on the {model.card.scale} scale")
    except SleepgaugeError as error:
        yield Finding("Model", False, str(error))
    topic = "PortAudio"
    try:
        yield Finding(topic, True, portaudio.library().get_portaudio_version()[1])
        topic = "Microphone"
        microphone = Microphone(device)
        warm_up()
        with microphone:
            prompt(f"Say a sentence or two. Listening for {_LISTEN_SECONDS} s...")
            blocks = list(take(microphone, _LISTEN_SECONDS))
    except SleepgaugeError as error:
        yield Finding(topic, False, str(error))
        return
    if gaps := [block for block in blocks if isinstance(block, Gap)]:
        yield Finding(topic, False, f"{microphone.name}. {STATES[gaps[0].state]}")
    else:
        yield Finding(topic, True, microphone.name)
    if sound := [block for block in blocks if not isinstance(block, Gap)]:
        yield from judge_sound(np.concatenate(sound), reads_narrowband=reads_narrowband)


def judge_sound(samples: Floats, *, reads_narrowband: bool) -> Iterator[Finding]:
    if not samples.any():
        yield Finding("Level", False, STATES["no_signal"])
        return
    pieces = np.array_split(samples, max(1, 20 * len(samples) // SAMPLE_RATE))
    levels = 10 * np.log10(np.array([piece.var() for piece in pieces]) + 1e-12)
    noise, loudest = np.percentile(levels, 5), levels.max()
    faint = loudest < _FAINT_DB
    fix = " Raise the microphone's gain, or move closer." if faint else ""
    yield Finding("Level", not faint, f"up to {loudest:.0f} dB of full scale.{fix}")

    speech = AdmittedSpeech([samples], SPEECH_FRONT_END, reads_narrowband=reads_narrowband)
    seconds = sum(map(len, speech)) / FRAME_RATE
    noisy = speech.lack == "noisy" or (speech.lack == NO_SPEECH and noise > _LOUD_ROOM_DB)
    fix = f" {STATES['noisy']}" if noisy else ""
    yield Finding("Noise", not noisy, f"{noise:.0f} dB, which is {loudest - noise:.0f} dB under the loudest.{fix}")
    if speech.lack == NO_SPEECH:
        yield Finding("Speech", False, "none was heard. Speak during the test, or choose another --device.")
    elif not noisy:
        yield Finding(
            "Speech", not speech.lack, STATES[speech.lack] if speech.lack else f"{seconds:.1f} s, fit to read."
        )
