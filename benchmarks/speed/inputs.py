"""The recordings, corpora, models and profiles that commands are timed on."""

import csv
import os
from dataclasses import replace

import numpy as np
import soundfile
from msgspec import structs

from benchmarks.common import EMODB, RATE, SCRATCH, read, readers
from benchmarks.speed.timing import HOME
from monitor import load_model
from monitor.features.bags.features import BagFeatures
from monitor.frontend.chain import describe_clip
from monitor.frontend.settings import FrontEndSettings
from monitor.model.file import save_model
from training.features import rooms

HOUR = 3600


def speech_file(seconds):
    """LibriSpeech's readers, one after another."""
    path = SCRATCH / f"speech-{seconds}.wav"
    if not path.exists():
        soundfile.write(path, np.resize(np.concatenate([read(one) for one in readers()]), seconds * RATE), RATE)
    return path


def standard_frames():
    frames = describe_clip(read(speech_file(600)), FrontEndSettings()).values
    return (frames - frames.mean(axis=0)) / frames.std(axis=0)


def large_model():
    """The starter's front end with 10 x 2 x 4096 words, five a frame as in the paper. Only its speed means anything."""
    model = load_model()
    (system,), rng = model.systems, np.random.default_rng(0)
    quantiser = system.features.quantiser
    frames = describe_clip(read(speech_file(60)), system.features.settings.front_end).values
    drawn = ((frames - quantiser.mean) / quantiser.deviation)[rng.integers(len(frames), size=(10, 4096))]
    books = (drawn + rng.normal(0, 0.3, drawn.shape)).astype(np.float32).reshape(10, 4096, 2, 65).swapaxes(1, 2)
    quantiser = replace(quantiser, codebooks=np.ascontiguousarray(books), assignments=5)
    features = BagFeatures(structs.replace(system.features.settings, assignments=5), quantiser)
    system = replace(system, features=features, weights=rng.normal(0, 0.1, (features.size, 1)))
    save_model(replace(model, systems=(system,)), SCRATCH / "large.model")
    return SCRATCH / "large.model"


def varied_corpus(count, *, speakers=True):
    """A table of `count` clips of about 4 s: EmoDB's, lengthened, retimed and with a little noise."""
    folder, table = SCRATCH / "varied", SCRATCH / "varied" / f"labels-{count}.csv"
    folder.mkdir(exist_ok=True)
    rows, lines = list(csv.DictReader(EMODB.read_text().splitlines())), ["file_name,label,speaker,partition"]
    for number in range(count):
        row, path, rng = rows[number * 7 % len(rows)], folder / f"{number}.wav", np.random.default_rng(number)
        if not path.exists():
            clip = rooms.retime(read(EMODB.parent / row["file_name"]), rng.uniform(0.9, 1.1))
            clip = np.resize(np.roll(clip, rng.integers(len(clip))), int(1.42 * len(clip))) * rng.uniform(0.3, 0.9)
            soundfile.write(path, clip + rng.standard_normal(len(clip), np.float32) * 1e-3, RATE)
        lines.append(f"{path.name},{row['label']},{row['speaker'] if speakers else ''},{row['partition']}")
    table.write_text("\n".join(lines) + "\n")
    return table


def years_profile(name="year"):
    """300 calibrations, 365 check-ins and 90 days, from many readers. Only its speed means anything."""
    from datetime import UTC, datetime, timedelta

    from monitor import Markers, Profile
    from monitor.admission.clips import frames_for_model
    from monitor.frontend.settings import SPEECH_FRONT_END
    from monitor.personal.days import Day, Summary
    from monitor.personal.enrol import enrol
    from monitor.personal.profile import RECORDING

    os.environ["SLEEPGAUGE_HOME"], rng, model = str(HOME), np.random.default_rng(0), load_model()
    profile, first = Profile(name), datetime(2026, 1, 1, 9, tzinfo=UTC)
    profile.erase()
    frames = frames_for_model(
        soundfile.read(speech_file(3000), dtype="float32")[0], SPEECH_FRONT_END, reads_narrowband=True
    )
    for at in range(664):
        kss, when = int(rng.integers(1, 10)) if at % 2 or at > 600 else None, first + timedelta(at * 365 / 665)
        profile.add(frames[at % 140 * 1600 :][:1600].values, RECORDING, when, kss=kss)
    for day in range(275, 365):
        start = (first + timedelta(day)).timestamp()
        summaries = tuple(
            Summary(20, rng.normal(50, 4), Markers(*rng.normal([120, 2, 4, 0.2], 0.02).tolist())) for _ in range(30)
        )
        profile.keep_day(Day(start, start + 3600, RECORDING, model.digest, "", (), summaries))
    enrol(model, profile, frames[-1600:], RECORDING, first + timedelta(365), force=True)
