"""A checked corpus, and the one way to get one."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from monitor.audio.recording import Recording, read_clip
from monitor.errors import SleepgaugeError
from monitor.model.model import Scale, Task
from monitor.units import Arrays, Floats
from training.corpus import labels
from training.corpus.folders import read_folder
from training.corpus.labels import Target
from training.corpus.rows import Columns, Row
from training.corpus.table import read_table
from training.work.cache import Cache, file_key
from training.work.workers import Workers

MAX_CLIPS = 100_000
_PARTITIONS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("devel", "dev", "development", "val", "valid", "validation"), "devel"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}


@dataclass(frozen=True)
class Clip:
    path: Path
    digest: str

    @property
    def mark(self) -> str:
        """Enough of the digest to know the clip again."""
        return self.digest[:12]


@dataclass(frozen=True, eq=False)
class Corpus:
    """Parallel columns. `labels` are ratings or numbers of `classes`, and NaN where there is none."""

    names: list[str]
    clips: list[Clip]
    labels: Floats
    speakers: NDArray[np.str_]  # empty where unknown
    partitions: NDArray[np.str_]  # empty where the corpus has none
    task: Task
    scale: Scale
    classes: tuple[str, ...]
    table: Path | None = None

    @property
    def sources(self) -> list[Path]:
        """The files that no output may overwrite."""
        return [clip.path for clip in self.clips] + ([self.table] if self.table else [])


def load_corpus(path: Path, workers: Workers, target: Target = Target(), columns: Columns = Columns()) -> Corpus:
    """Read a table or a corpus folder, and check all of it. Raises one error that lists every problem."""
    if not path.exists():
        raise SleepgaugeError(f"There is no {path}. Give a label table or a corpus folder.")
    regression = target.task == "regression"
    listing = read_folder(path, columns, as_classes=not regression) if path.is_dir() else read_table(path, columns)
    rows, problems = listing.rows, listing.problems
    if not 0 < len(rows) + len(problems) <= MAX_CLIPS:
        raise SleepgaugeError(f"{path} lists {len(rows)} recordings. A corpus holds 1 to {MAX_CLIPS}.")

    scale: Scale = "label"
    if regression and target.scale == "voice":
        scale = "voice"
    elif regression and (target.scale == "kss" or (target.scale == "corpus" and listing.says_kss)):
        scale = "kss"
    classes: tuple[str, ...] = ()
    if target.ignored:
        values = np.full(len(rows), np.nan)
    elif regression:
        values = labels.numbers(rows, scale, problems)
    else:
        values, classes = labels.classes(rows, target, problems)
    speakers = np.array([row.speaker.casefold() for row in rows], dtype=str)
    partitions = np.array([_PARTITIONS.get(row.partition.lower(), "") for row in rows], dtype=str)
    problems += _grouping_problems(rows, values, speakers, partitions)

    inspected = workers.run("Checking audio", [partial(_inspect, row, workers.cache) for row in rows])
    first_seen: dict[str, Row] = {}
    for row, (digest, problem) in zip(rows, inspected, strict=True):
        if problem:
            problems.append(f"{row.where}: {problem}")
        elif (twin := first_seen.setdefault(digest, row)) is not row:
            problems.append(f"{row.where}: {row.name} is a duplicate of {twin.where} ({twin.name}). Remove one.")
    if problems:
        problems.sort(key=lambda text: (len(where := text.partition(":")[0]), where))
        count = f"{len(problems)} problem{'s' * (len(problems) > 1)}"
        raise SleepgaugeError("\n  ".join([f"{path} has {count} to mend:", *problems]))
    for note in listing.notes:
        workers.say(note)
    clips = [Clip(row.path, digest) for row, (digest, _) in zip(rows, inspected, strict=True)]
    return Corpus(
        [row.name for row in rows], clips, values, speakers, partitions, target.task, scale, classes, listing.table
    )


def _grouping_problems(
    rows: list[Row], values: Floats, speakers: NDArray[np.str_], partitions: NDArray[np.str_]
) -> list[str]:
    problems = []
    has_speakers, has_partitions = any(speakers), any(row.partition for row in rows)
    homes: dict[str, dict[str, Row]] = defaultdict(dict)
    for row, value, speaker, partition in zip(rows, values, speakers, partitions, strict=True):
        if has_partitions and not partition and (row.partition or not np.isnan(value)):
            problems.append(f"{row.where}: the partition '{row.partition}' is not train, devel or test.")
        if has_speakers and not speaker and not np.isnan(value):
            problems.append(f"{row.where}: no speaker, though other rows have one. Fill it in.")
        if speaker and partition and partition not in homes[speaker]:
            for other, earlier in homes[speaker].items():
                problems.append(
                    f"{row.where}: speaker {row.speaker} is in {partition} here and in {other} "
                    f"at {earlier.where}. Keep each speaker in one partition."
                )
            homes[speaker][partition] = row
    return problems


def _inspect(row: Row, cache: Cache) -> tuple[str, str | None]:
    """A file's digest, and what is wrong with it. Files that have decoded once are not decoded again."""

    def decode() -> Arrays:
        recording = Recording(row.path)
        if not len(read_clip(recording)):
            raise SleepgaugeError(f"{row.name} holds no samples. Remove the row.")
        if recording.damage:
            raise SleepgaugeError(f"{row.name} is cut short or damaged. Restore it, or save what is there anew.")
        return {"seconds": np.array(recording.seconds)}

    try:
        if not row.path.is_file():
            return "", f"the audio file '{row.name}' is missing. Paths are relative to the table."
        digest = file_key(row.path)
    except OSError as error:
        return "", f"cannot open {row.name}: {error.strerror}."
    try:
        cache.entry("checked", digest).get(decode)
    except SleepgaugeError as error:
        return "", str(error)
    return digest, None
