"""The public recordings that the gate and the voiceprint learn from."""

from dataclasses import dataclass
from pathlib import Path

from monitor.errors import SleepgaugeError


@dataclass(frozen=True)
class Sound:
    """`kind` is the speaker of speech, or the kind of any other sound."""

    path: Path
    kind: str
    corpus: str


def list_sounds(data: Path) -> list[Sound]:
    """Everything in a folder laid out as docs/development.md describes."""
    sounds = [Sound(path, path.name[:2], "emodb") for path in sorted(data.glob("emodb/audio/*.flac"))]
    sounds += [Sound(p, p.name.split("-")[0], "librispeech") for p in sorted(data.glob("librispeech/*.flac"))]
    for path in sorted(data.glob("nonspeech/**/*.ogg")):
        sounds.append(Sound(path, path.stem if path.parent.name == "ambient" else path.parent.name, "nonspeech"))
    if len({sound.corpus for sound in sounds}) < 3:
        raise SleepgaugeError(f"{data} must hold emodb/, librispeech/ and nonspeech/. See docs/development.md.")
    return sounds


def folds(sounds: list[Sound], count: int) -> list[int]:
    """A fold for each sound, such that no speaker and no kind of noise is in two."""
    kinds = sorted({(sound.corpus, sound.kind) for sound in sounds})
    return [kinds.index((sound.corpus, sound.kind)) % count for sound in sounds]
