"""Rebuilds the bundled files, or one of them: python -m training.bundled DATA [NAME]. Later ones need earlier ones."""

import argparse
from pathlib import Path

from rich.console import Console

from monitor.frontend.gate import bundled_weights
from monitor.model.file import STARTER, save_model
from monitor.personal.voiceprint import bundled_space
from monitor.places import ASSETS
from monitor.storage.archive import write_archive
from training.bundled.gate import train_gate
from training.bundled.maleness import train_maleness
from training.bundled.material import list_sounds
from training.bundled.starter import train_starter
from training.bundled.voices import train_voices
from training.features.voices import MALENESS
from training.work.workers import open_workers

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder of public data")
parser.add_argument("only", nargs="?", choices=("gate", "voices", "maleness", "starter"))
options = parser.parse_args()
sounds = list_sounds(options.data)
with open_workers(console=Console(stderr=True)) as workers:
    if options.only in (None, "gate"):
        write_archive(ASSETS / "gate.npz", b"{}", train_gate(sounds, workers))
        bundled_weights.cache_clear()
    if options.only in (None, "voices"):
        write_archive(ASSETS / "voices.npz", b"{}", train_voices(sounds, workers))
        bundled_space.cache_clear()
    if options.only in (None, "maleness"):
        write_archive(MALENESS, b"{}", train_maleness(sounds, workers))
    if options.only in (None, "starter"):
        save_model(train_starter(sounds, workers)[1].model, STARTER)
