"""Rebuilds the bundled gate and voice space: python -m training.bundled DATA"""

import argparse
from pathlib import Path

from rich.console import Console

from monitor.frontend.gate import bundled_weights
from monitor.places import ASSETS
from monitor.storage.archive import write_archive
from training.bundled.gate import train_gate
from training.bundled.material import list_sounds
from training.bundled.voices import train_voices
from training.work.workers import open_workers

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="a folder with emodb/, librispeech/ and nonspeech/")
sounds = list_sounds(parser.parse_args().data)
with open_workers(console=Console(stderr=True)) as workers:
    write_archive(ASSETS / "gate.npz", b"{}", train_gate(sounds, workers))
    bundled_weights.cache_clear()
    write_archive(ASSETS / "voices.npz", b"{}", train_voices(sounds, workers))
