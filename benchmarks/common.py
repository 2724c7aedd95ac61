"""What the benchmarks share: the data folder, audio, and Markdown tables."""

import os
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from monitor.audio.recording import Recording, read_clip

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("SLEEPGAUGE_DATA", ROOT.parent / "shared" / "data"))
SCRATCH = Path(tempfile.gettempdir()) / "sleepgauge-benchmarks"
EMODB = DATA / "emodb" / "labels.csv"
RATE = 16_000


@cache
def read(path):
    return read_clip(Recording(path))


def readers():
    """LibriSpeech clips, one for each reader."""
    return sorted((DATA / "librispeech").glob("*.flac"))


def hiss(seconds, level=1e-4, seed=0):
    return np.random.default_rng(seed).normal(0, level, int(seconds * RATE)).astype(np.float32)


def table(header, rows):
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(str(cell) for cell in row) + " |", flush=True)
