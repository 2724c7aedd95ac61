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

from monitor import Monitor
from monitor.admission.clips import frames_for_model
from monitor.audio.recording import Recording, read_clip
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.places import ASSETS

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
    """The bundled synthetic voice: lively for its first 12 s, drowsy for its last 20."""
    return read_clip(Recording(ASSETS / "demo.opus"))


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
