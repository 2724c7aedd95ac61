"""The public recordings that the bundled files learn from, and the share of them that is set aside for tests."""

import csv
import re
from dataclasses import dataclass, replace
from pathlib import Path

from monitor.errors import SleepgaugeError

_FOLDERS = ("emodb", "crema", "librispeech", "chapters", "nonspeech")
_READER_SHARES = ("test", "devel", "test", "train", "train")  # in turn, by the order of their names
_CHAPTER_READER_SHARES = ("test", "train", "devel", "test", "train", "train")
_TEST_NOISE = re.compile(r"4-\d*[0-3]-[A-Z]")  # some of the recordings in ESC-10's fourth fold, each with all its clips
_EMODB_WOMEN = ("08", "09", "13", "14", "16")


@dataclass(frozen=True)
class Sound:
    """`kind` is the speaker of speech, or the kind of any other sound. `share` is train, devel or test."""

    path: Path
    kind: str
    corpus: str
    share: str
    label: str = ""
    emotion: str = ""
    sex: str = ""
    age: int | None = None
    number: int = 0  # its place in the list of all sounds

    @property
    def speaker(self) -> str:
        """A name that no other corpus uses."""
        return f"{self.corpus}-{self.kind}"

    @property
    def is_speech(self) -> bool:
        return self.corpus != "nonspeech"


def list_sounds(data: Path) -> list[Sound]:
    """Everything in a folder laid out as docs/development.md describes. No speaker is in two shares."""
    if not all((data / folder).is_dir() for folder in _FOLDERS):
        raise SleepgaugeError(f"{data} must hold the folders {', '.join(_FOLDERS)}. See docs/development.md.")
    sounds = [*_acted(data, "emodb"), *_acted(data, "crema")]
    sounds += _read_aloud(data, "librispeech", "*.flac", _READER_SHARES)
    sounds += _read_aloud(data, "chapters", "*.opus", _CHAPTER_READER_SHARES)
    for path in sorted(data.glob("nonspeech/**/*.ogg")):
        kind = path.stem if path.parent.name == "ambient" else path.parent.name
        sounds.append(Sound(path, kind, "nonspeech", "test" if _TEST_NOISE.fullmatch(path.stem) else "train"))
    return [replace(sound, number=at) for at, sound in enumerate(sounds)]


def folds(sounds: list[Sound], count: int) -> list[int]:
    """A fold for each sound, such that no speaker and no kind of noise is in two."""
    kinds = sorted({(sound.corpus, sound.kind) for sound in sounds})
    return [kinds.index((sound.corpus, sound.kind)) % count for sound in sounds]


def _acted(data: Path, corpus: str) -> list[Sound]:
    rows = csv.DictReader((data / corpus / "labels.csv").read_text("utf-8").splitlines())
    return [
        Sound(
            data / corpus / row["file_name"],
            row["speaker"],
            corpus,
            row["partition"],
            row["label"],
            row["emotion"],
            row.get("sex") or ("f" if row["speaker"] in _EMODB_WOMEN else "m"),
            int(row["age"]) if "age" in row else None,
        )
        for row in rows
    ]


def _read_aloud(data: Path, corpus: str, pattern: str, shares: tuple[str, ...]) -> list[Sound]:
    readers = {path: path.name.split("-")[0] for path in sorted((data / corpus).glob(pattern))}
    order = sorted(set(readers.values()))
    return [Sound(path, reader, corpus, shares[order.index(reader) % len(shares)]) for path, reader in readers.items()]
