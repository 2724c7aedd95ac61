"""Synthesises a Piper voice that grows slow and flat: the demo, its baseline, or the tests' clip.

In an environment of its own:  pip install piper-tts praat-parselmouth huggingface_hub av
Then, for each name below:     python tools/make_demo.py monitor/assets/demo.opus

Piper samples at random, so each run gives a slightly different clip. The files of released versions were made from
tests/voice.opus, so that one must stay as it is.
"""

import sys
from pathlib import Path

import av
import numpy as np
import parselmouth
from huggingface_hub import hf_hub_download
from parselmouth.praat import call
from piper import PiperVoice, SynthesisConfig

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"  # trained on LJ Speech, which is public domain
RATE = 48_000
# Each sentence, and how far along the way from lively (0) to drowsy (1) it is.
RESTED = (
    "I slept well last night, and I was up before the alarm.",
    "After breakfast I walked to the station, since the rain had stopped.",
    "The train was nearly empty, so I read the paper by the window.",
    "At work I watered the plants, made some tea, and answered a few letters.",
    "There is a market on the square today, and I may buy some apples for the weekend.",
    "My neighbour has a new dog, which barks at every bicycle that goes past.",
    "In the evening we are going to cook something simple, with rice and beans.",
)
DEMO = (
    ("Hello! I am a synthetic voice, at the start of a night shift.", 0.0),
    ("The gauge already knows how I sound when I am rested, and that is what fifty means.", 0.0),
    ("It listens to how I speak, and not to what I say.", 0.0),
    ("Some hours have gone by, and the office is quiet.", 0.6),
    ("It is very late now. The room is warm, and the lamp is low.", 1.1),
    ("I have read the same line of numbers for the third time.", 1.1),
    ("I only want to lay my head down on the table for a moment.", 1.1),
    ("Maybe the rest of the work can wait until the morning.", 1.1),
    ("Nobody will mind if I close my eyes for a little while.", 1.1),
    ("The clock on the wall seems to have stopped altogether.", 1.1),
    ("Well. I had better get up now, and walk around for a bit.", 1.1),
)
TESTS = (
    ("Good morning! I am a synthetic voice, and I feel wonderful today!", 0.0),
    ("There is so much to do, and I can hardly wait to begin!", 0.0),
    ("Watch the gauge while I talk. It listens to how I sound, and not to what I say.", 0.15),
    ("Now it is the afternoon, and the meeting has gone on for quite a while.", 0.5),
    ("Someone is reading the same numbers for the third time.", 0.75),
    ("It is late now. The room is warm, and the lamp is low.", 1.0),
    ("I only want to lay my head down on the table for a moment.", 1.0),
    ("Maybe the rest of the work can wait until the morning.", 1.0),
    ("Nobody will mind if I close my eyes for a little while.", 1.0),
    ("Yes. All of it can wait. Good night, everyone.", 1.0),
)
# For each file: its sentences, and the pitch in Hz at both ends of the way.
CLIPS = {
    "demo": (DEMO, (215, 175)),
    "demo-rested": ([(text, 0.0) for text in RESTED], (215, 175)),
    "voice": (TESTS, (250, 135)),
}


def speak(voice, text, drowsiness, pitches):
    def between(lively, drowsy):
        return lively + (drowsy - lively) * drowsiness

    chunks = list(voice.synthesize(text, SynthesisConfig(length_scale=between(0.9, 1.45))))
    sound = parselmouth.Sound(np.concatenate([chunk.audio_float_array for chunk in chunks]), chunks[0].sample_rate)
    # Praat's command moves the median pitch and scales its range; the formants stay.
    sound = call(sound, "Change gender", 75, 500, 1.0, between(*pitches), between(1.3, 0.2), 1.0)
    samples = sound.resample(RATE).values[0]
    spectrum, hertz = np.fft.rfft(samples), np.fft.rfftfreq(len(samples), 1 / RATE)
    samples = np.fft.irfft(spectrum / np.hypot(1, hertz / 400) ** between(-0.2, 0.9))  # less effort, less treble
    return np.pad(samples / np.abs(samples).max() * between(0.7, 0.35), (0, int(between(0.2, 0.6) * RATE)))


def main(path):
    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICE))
    script, pitches = CLIPS[Path(path).stem]
    samples = np.concatenate([speak(voice, *line, pitches) for line in script]).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate = RATE
    with av.open(path, "w") as file:
        file.metadata["comment"] = "Synthetic speech"
        stream = file.add_stream("libopus", RATE, layout="mono", bit_rate=32_000)
        file.mux([*stream.encode(frame), *stream.encode(None)])


if __name__ == "__main__":
    main(sys.argv[1])
