"""Corpora in the folders that they are downloaded as."""

import re
from dataclasses import replace
from pathlib import Path

from monitor.errors import SleepgaugeError
from training.corpus.rows import Columns, Listing, Row
from training.corpus.table import read_table

# EmoDB's emotions by the letter in a file's name, each with a model-labelled rank of low vocal arousal.
_EMODB = {
    "W": ("anger", 1),
    "F": ("happiness", 2),
    "A": ("fear", 2),
    "E": ("disgust", 4),
    "N": ("neutral", 5),
    "L": ("boredom", 7),
    "T": ("sadness", 8),
}
_EMODB_NAME = re.compile(r"\d\d[ab]\d\d[WFAENLT][a-z]")
_STYLE_RANKS = {"neutral": "0", "sleepy": "1"}
_AUDIO_SUFFIXES = (".wav", ".flac")


def read_folder(folder: Path, columns: Columns, *, as_classes: bool) -> Listing:
    """ComParE 2019, a folder with a labels table, EmoDB, EmoV-DB or Thorsten."""
    if (folder / "lab" / "labels.csv").is_file():
        return _compare(folder, columns)
    tables = [path for path in sorted(folder.iterdir()) if path.stem.lower() == "labels" and path.is_file()]
    if len(tables) > 1:
        raise SleepgaugeError(f"{folder} holds more than one labels table. Give the path of the right one.")
    if tables:
        return read_table(tables[0], columns)
    audio = sorted(
        path
        for pattern in ("*", "*/*", "*/*/*", "*/*/*/*")
        for path in folder.absolute().glob(pattern)
        if path.suffix.lower() in _AUDIO_SUFFIXES and not path.name.startswith(".")
    )
    if any(_EMODB_NAME.fullmatch(path.stem) for path in audio):
        return _emodb(folder.absolute(), audio, as_classes)
    if any(path.parent.name.lower().endswith("sleepy") for path in audio):
        return _styles(folder.absolute(), audio, as_classes)
    raise SleepgaugeError(
        f"{folder} is not laid out like ComParE 2019, EmoDB, EmoV-DB or Thorsten. "
        "Give a table with the columns file_name and label."
    )


def _compare(folder: Path, columns: Columns) -> Listing:
    listing = read_table(folder / "lab" / "labels.csv", columns, folder / "wav")
    rows = [replace(row, partition=row.partition or row.name.partition("_")[0]) for row in listing.rows]
    listed = {row.path for row in rows}
    for path in sorted((folder / "wav").absolute().glob("test_*.wav")):
        if path not in listed:
            rows.append(Row(path.name, path.name, path, "", partition="test"))
    # Anyone can borrow the layout; only the package's own name says that the labels are KSS.
    is_sleep = "continuoussleepiness" in re.sub(r"[\W_]", "", folder.resolve().name.lower())
    return replace(listing, rows=rows, says_kss=listing.says_kss or is_sleep)


def _emodb(folder: Path, audio: list[Path], as_classes: bool) -> Listing:
    listing = Listing([])
    for path in audio:
        name = path.relative_to(folder).as_posix()
        if _EMODB_NAME.fullmatch(path.stem):
            emotion, rank = _EMODB[path.stem[5]]
            listing.rows.append(Row(name, name, path, emotion if as_classes else str(rank), path.stem[:2]))
        else:
            listing.problems.append(f"{name}: not named like an EmoDB clip. Move it out of the folder.")
    return listing


def _styles(folder: Path, audio: list[Path], as_classes: bool) -> Listing:
    """`speaker/Style/`, `speaker_Style/` or, for one speaker, `style/`."""
    listing, others = Listing([]), set()
    for path in audio:
        name = path.relative_to(folder).as_posix()
        speaker, _, style = path.parent.name.rpartition("_")
        style = style.lower()
        if style not in _STYLE_RANKS:
            others.add(style)
        label = "" if style not in _STYLE_RANKS else style if as_classes else _STYLE_RANKS[style]
        listing.rows.append(Row(name, name, path, label, speaker or path.parent.parent.name))
    listing.notes.append("The styles are acted: neutral is 0 and sleepy is 1, which is not KSS.")
    if others:
        listing.notes.append(f"Other styles get predictions but no label: {', '.join(sorted(others))}.")
    return listing
