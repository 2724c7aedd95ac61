"""Trains the starter, on tables that hold nobody from the test share."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from monitor.audio.recording import Recording
from monitor.outputs.text import write_csv
from monitor.units import SAMPLE_RATE
from training.bundled.material import Sound
from training.bundled.prosody import STYLES, restyle
from training.corpus.clip import Clip, Segment
from training.corpus.corpus import Corpus
from training.recipe import load_recipe
from training.train import Trained, corpus_for, train
from training.work.workers import Workers

_CALM_EMOTIONS = ("neutral", "sad")  # CREMA-D's nearest to rested and drowsy speech; its others teach only loudness
_SEGMENTS, _SEGMENT_SECONDS = 5, 12  # of each chapter
_STYLED_START_SECONDS, _STYLED_SECONDS = 12, 6


def train_starter(sounds: list[Sound], workers: Workers, settings: Sequence[str] = ()) -> tuple[Corpus, Trained]:
    """As `sleepgauge train starter` with the four tables as its --data."""
    recipe = load_recipe("starter", settings)
    corpus = corpus_for(recipe, write_tables(sounds, workers.cache.folder / "starter", workers), workers)
    return corpus, train(recipe, corpus, workers)


def write_tables(sounds: list[Sound], folder: Path, workers: Workers) -> list[Path]:
    """EmoDB, which sets the scale; CREMA-D; restyled readers; and unlabelled chapters, which stand for days."""
    kept = {
        name: [s for s in sounds if s.corpus == name and s.share != "test"] for name in ("emodb", "crema", "chapters")
    }
    kept["crema"] = [sound for sound in kept["crema"] if sound.emotion in _CALM_EMOTIONS]
    for name in ("emodb", "crema"):
        rows = [(str(sound.path.absolute()), sound.label, sound.speaker) for sound in kept[name]]
        write_csv(folder / f"{name}.csv", [("file_name", "label", "speaker"), *rows])
    starts = workers.run("Chapters", [partial(_segment_starts, sound.path) for sound in kept["chapters"]])
    days = [
        (str(sound.path.absolute()), sound.speaker, sound.path.stem, start, start + _SEGMENT_SECONDS)
        for sound, own in zip(kept["chapters"], starts, strict=True)
        for start in own
    ]
    write_csv(folder / "chapters.csv", [("file_name", "speaker", "day", "start", "end"), *days])
    _write_styles(kept["chapters"], folder)
    return [folder / f"{name}.csv" for name in ("emodb", "crema", "styles", "chapters")]


def _write_styles(chapters: list[Sound], folder: Path) -> None:
    rows = []
    for sound in chapters:
        piece = Clip(sound.path, "", Segment(_STYLED_START_SECONDS, _STYLED_START_SECONDS + _STYLED_SECONDS))
        for label in STYLES:
            if not (path := folder / "styles" / f"{sound.path.stem}-{label}.wav").exists():
                restyle(piece.read(), label, path)
            rows.append((str(path), label, sound.speaker))
    write_csv(folder / "styles.csv", [("file_name", "label", "speaker"), *rows])


def _segment_starts(path: Path) -> list[int]:
    """Evenly spread, and none in a chapter that is too short for them all."""
    seconds = sum(map(len, Recording(path))) // SAMPLE_RATE
    if seconds < _SEGMENTS * _SEGMENT_SECONDS:
        return []
    return [int(start) for start in np.linspace(0, seconds - _SEGMENT_SECONDS, _SEGMENTS)]
