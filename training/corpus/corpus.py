"""A checked corpus, and the one way to get one."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from monitor.errors import SleepgaugeError
from monitor.model.model import Task
from monitor.model.scales import Scale
from monitor.units import SAMPLE_RATE, Arrays, Floats, Ints
from training.corpus import labels
from training.corpus.clip import Clip, Segment
from training.corpus.folders import read_folder
from training.corpus.labels import Target
from training.corpus.own_features import OwnFeatures, read_own_features
from training.corpus.rows import Columns, Listing, Row
from training.corpus.table import read_table
from training.work.cache import Cache, file_key, key
from training.work.workers import Workers

MAX_CLIPS = 100_000
_PARTITIONS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("devel", "dev", "development", "val", "valid", "validation"), "devel"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}


@dataclass(frozen=True, eq=False)
class Voices:
    """What stands in for speaker ids. Each clip has one of the `points`, of length one, and a `maleness`: the higher,
    the more it sounds like a man's, from a zero that differs between corpora."""

    points: Floats
    maleness: Floats

    def __getitem__(self, rows: Ints) -> Voices:
        return Voices(self.points[rows], self.maleness[rows])


@dataclass(frozen=True, eq=False)
class Corpus:
    """Parallel columns. `labels` are ratings or numbers of `classes`, and NaN where there is none.

    `listed` has every row as it was given, with its place in those columns; rows with the same audio share one.
    Where `speakers` were inferred from the voices, `voices` has what they were inferred from.
    """

    names: list[str]
    clips: list[Clip]
    labels: Floats
    speakers: NDArray[np.str_]  # empty where unknown
    partitions: NDArray[np.str_]  # empty where the corpus has none
    days: NDArray[np.str_]  # empty where unknown
    origins: Ints  # which of several tables or folders, from 0
    task: Task
    scale: Scale
    classes: tuple[str, ...]
    listed: list[tuple[Row, int]]
    tables: list[Path]
    visits: NDArray[np.str_]  # empty where unknown
    hours: Floats  # of the day; NaN where unknown
    groups: dict[str, NDArray[np.str_]]  # such as sex
    own_features: OwnFeatures | None = None
    voices: Voices | None = None

    @property
    def sources(self) -> list[Path]:
        """The files that no output may overwrite."""
        return [row.path for row, _ in self.listed] + self.tables


def speaker_digest(name: str) -> str:
    """Enough to know an id again, without spelling it out in a model file."""
    return hashlib.sha256(f"speaker {name}".encode(errors="replace")).hexdigest()[:6]


def load_corpus(
    paths: Path | Sequence[Path],
    workers: Workers,
    target: Target = Target(),
    columns: Columns = Columns(),
    features: Path | None = None,
) -> Corpus:
    """Read one or more tables or corpus folders, and check all of it. Raises one error that lists every problem."""
    paths = [paths] if isinstance(paths, Path) else list(paths)
    regression, path = target.task == "regression", " with ".join(map(str, paths))
    listings = [_read(one, columns, regression=regression, among_others=len(paths) > 1) for one in paths]
    if any(row.partition for listing in listings for row in listing.rows):
        listings = [_in_partitions(listing) for listing in listings]
    rows = [row for listing in listings for row in listing.rows]
    problems = [problem for listing in listings for problem in listing.problems]
    if len(rows) + len(problems) > MAX_CLIPS:
        raise SleepgaugeError(f"{path} lists {len(rows)} recordings. A corpus holds 1 to {MAX_CLIPS}.")

    says_kss = all(listing.says_kss for listing in listings if listing is listings[0] or _has_labels(listing))
    scale = (target.scale or (Scale.KSS if says_kss else Scale.LABEL)) if regression else Scale.LABEL
    classes: tuple[str, ...] = ()
    notes = [note for listing in listings for note in listing.notes]
    if target.ignored:
        values = np.full(len(rows), np.nan)
    elif regression:
        values = labels.numbers(rows, scale, problems, notes)
    else:
        values, classes = labels.classes(rows, target, problems)
    speakers = np.array([row.speaker.casefold() for row in rows], dtype=str)
    partitions = np.array([_PARTITIONS.get(row.partition.lower(), "") for row in rows], dtype=str)
    problems += _grouping_problems(rows, values, speakers, partitions)

    inspected = _inspect_all(rows, workers)
    first_with: dict[str, int] = {}
    for at, (row, found) in enumerate(zip(rows, inspected, strict=True)):
        notes += found.messages
        if found.problem:
            problems.append(f"{row.where}: {found.problem}")
        elif (first := first_with.setdefault(found.sound, at)) != at:
            twins = f"{row.where}: {row.title} is a duplicate of {rows[first].where} ({rows[first].title})"
            if not np.array_equal(values[at], values[first], equal_nan=True):
                problems.append(f"{twins}, with another label. Remove one.")
            elif partitions[at] != partitions[first]:
                problems.append(f"{twins}, in another partition. Remove one.")
            else:
                notes.append(f"{twins}, so it is used once.")
    if problems:
        problems.sort(key=lambda text: (len(where := text.partition(":")[0]), where))
        count = f"{len(problems)} problem{'s' if len(problems) > 1 else ''}"
        raise SleepgaugeError("\n  ".join([f"{path} has {count} to fix:", *problems]))
    for note in dict.fromkeys(notes):
        workers.say(note)
    kept, place = list(first_with.values()), {sound: at for at, sound in enumerate(first_with)}
    groupings = dict.fromkeys(name for row in rows for name in row.groups)
    return Corpus(
        [rows[at].title for at in kept],
        [Clip(rows[at].path, inspected[at].digest, rows[at].segment, inspected[at].seconds) for at in kept],
        values[kept],
        speakers[kept],
        partitions[kept],
        np.array([rows[at].day.casefold() for at in kept], dtype=str),
        np.repeat(np.arange(len(listings)), [len(listing.rows) for listing in listings])[kept],
        target.task,
        scale,
        classes,
        [(row, place[found.sound]) for row, found in zip(rows, inspected, strict=True)],
        [table for table in (*(listing.table for listing in listings), features) if table],
        np.array([rows[at].visit.casefold() for at in kept], dtype=str),
        np.array([rows[at].hour for at in kept]),
        {name: np.array([rows[at].groups.get(name, "").casefold() for at in kept], dtype=str) for name in groupings},
        read_own_features(features, [rows[at] for at in kept], columns) if features else None,
    )


def _read(path: Path, columns: Columns, *, regression: bool, among_others: bool) -> Listing:
    if not path.exists():
        raise SleepgaugeError(f"There is no {path}. Give a label table or a corpus folder.")
    if path.is_dir():
        listing = read_folder(path, columns, as_classes=not regression)
    else:
        listing = read_table(path, columns, labels_optional=among_others)
    if not listing.rows and not listing.problems:
        raise SleepgaugeError(f"{path} lists 0 recordings. A corpus holds 1 to {MAX_CLIPS}.")
    if not among_others:
        return listing
    rows = [replace(row, where=f"{path}, {row.where}") for row in listing.rows]
    return replace(listing, rows=rows, problems=[f"{path}, {problem}" for problem in listing.problems])


def _has_labels(listing: Listing) -> bool:
    return any(row.label for row in listing.rows)


def _in_partitions(listing: Listing) -> Listing:
    """Beside a corpus that has partitions, one that has none is for training."""
    if any(row.partition for row in listing.rows):
        return listing
    return replace(listing, rows=[replace(row, partition="train") for row in listing.rows])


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


@dataclass(frozen=True)
class _Inspection:
    """`digest` stands for the clip as it is stored, and `sound` for its samples, whatever the tags and format."""

    digest: str = ""
    sound: str = ""
    messages: tuple[str, ...] = ()
    problem: str | None = None
    seconds: float = 0.0


def _inspect_all(rows: list[Row], workers: Workers) -> list[_Inspection]:
    """Neighbouring segments of one file go together, so that it is hashed and decoded once."""
    groups = [list(group) for _, group in groupby(rows, lambda row: row.path)]
    found = workers.run("Checking audio", [partial(_inspect_file, group, workers.cache) for group in groups])
    return [one for group in found for one in group]


def _inspect_file(rows: list[Row], cache: Cache) -> list[_Inspection]:
    path, name = rows[0].path, rows[0].name
    try:
        if path.is_file():
            digest = file_key(path)
            return [_inspect(row, digest, cache) for row in rows]
        problem = f"the audio file '{name}' is missing. Paths are relative to the table."
    except OSError as error:
        problem = f"cannot open {name}: {error.strerror}."
    return [_Inspection(problem=problem)] * len(rows)


def _inspect(row: Row, file_digest: str, cache: Cache) -> _Inspection:
    """Clips that have decoded once are not decoded again."""
    digest = file_digest if row.segment == Segment() else key(file_digest, row.segment)

    def decode() -> Arrays:
        samples, messages = Clip(row.path, digest, row.segment).read_with_messages()
        if not len(samples):
            raise SleepgaugeError(f"{row.title} holds no samples. Remove the row.")
        return {"sound": np.array(key(samples)), "messages": np.array(messages, str), "samples": np.array(len(samples))}

    def for_a_table(message: object) -> str:
        return re.sub(r"--(channel|track) (\d+)", r"\2 in a column named \1", str(message))

    try:
        found = cache.entry("inspected", digest).get(decode)
    except SleepgaugeError as error:
        return _Inspection(problem=for_a_table(error))
    messages, seconds = tuple(map(for_a_table, found["messages"])), int(found["samples"]) / SAMPLE_RATE
    return _Inspection(digest, str(found["sound"]), messages, seconds=seconds)
