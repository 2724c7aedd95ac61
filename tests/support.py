"""Synthetic sound, and ways to run the product as a user does."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import soxr

from monitor import Monitor, Reading
from monitor.admission.clips import frames_for_model
from monitor.audio.recording import Recording, read_clip
from monitor.audio.source import Gap
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.model.scales import Scale
from monitor.shifts.log import Moment
from monitor.storage.history_rows import Sums, reading_row

RATE = 16_000
ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("SLEEPGAUGE_DATA", ROOT.parent / "shared" / "data"))
COMMAND = [sys.executable, "-m", "monitor"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, pipes or file modes")


def need(present, reason):
    """Skip without something that CI always has."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared(name):
    need((DATA / name).exists(), f"the public data ({name}) is absent")
    return DATA / name


@cache
def demo():
    """A synthetic voice: lively for its first 12 s, drowsy for its last 20."""
    return read_clip(Recording(ROOT / "tests" / "voice.opus"))


def lively(seconds=10):
    return np.resize(demo()[: 11 * RATE], int(seconds * RATE))


def drowsy(seconds=10):
    return np.resize(demo()[-20 * RATE :], int(seconds * RATE))


def piece(start, stop):
    """Of the demo, in seconds."""
    return demo()[int(start * RATE) : int(stop * RATE)]


def stranger(seconds=10):
    """A much larger speaker."""
    return np.resize(soxr.resample(lively(11), 0.75 * RATE, RATE), int(seconds * RATE))


def frames_of(samples):
    return frames_for_model(samples, SPEECH_FRONT_END, reads_narrowband=True)


def hiss(seconds, level=1e-4, seed=0):
    return np.random.default_rng(seed).normal(0, level, int(seconds * RATE)).astype(np.float32)


def buzz(pitch_hz, seconds=1.0, seed=0):
    """A voiced sound with syllables, for corpora whose label is its pitch."""
    time = np.arange(int(seconds * RATE)) / RATE
    saw = (time * pitch_hz * (1 + 0.01 * np.sin(7 * time + seed))) % 1 - 0.5
    return (0.4 * saw * np.sin(2 * np.pi * 1.5 * time) ** 2 + hiss(seconds, 1e-3, seed)).astype(np.float32)


def listen(*parts, model=None, **options):
    with Monitor(model, **options) as monitor:
        return monitor.push(np.concatenate(parts)) + monitor.flush()


def mean_value(readings):
    return np.mean([reading.value for reading in readings if reading.value is not None])


def run(*arguments, status=0, env=None, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, env=os.environ | (env or {}), timeout=300, **options
    )
    done.stdout, done.stderr = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


@contextmanager
def started(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    with subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def need_programs(*names):
    need(all(map(shutil.which, names)), f"needs {', '.join(names)}")


def moment(time, value=None, *, seconds=0.5, state=None, alert=False, scale=Scale.VOICE, calibrated=True):
    """All of one with a value is speech."""
    if value is None:
        return Moment(time, seconds, state or "listening", 0.0, scale, calibrated, None, None, None, alert)
    return Moment(time, seconds, "ok", seconds, scale, calibrated, value, value - 5, value + 5, alert)


def history_rows(moments, profile="default"):
    """What a gauge would store of moments whose times are on the clock."""
    sums, rows = Sums(profile), []
    for one in moments:
        sums.add(one, one.time)
        if one.value is not None:
            figures = one.value, one.low, one.high, 20.0
            reading = Reading(0, "ok", one.scale, *figures, one.alert, calibrated=one.calibrated)
            rows.append(reading_row(profile, reading, one.time))
    return rows + sums.take()


class Script:
    """A microphone. Each step is samples, a gap, a new name, or something to call."""

    delay_seconds = 0.0

    def __init__(self, name, *steps):
        self.name, self._steps = name, steps

    def __iter__(self):
        for step in self._steps:
            if isinstance(step, str):
                self.name = step
            elif isinstance(step, Gap):
                yield step
            elif callable(step):
                step()
            else:
                yield from np.array_split(step, len(step) // 4000)
