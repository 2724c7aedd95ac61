"""An ensemble's codebooks, and the bags of a corpus under them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import astuple

from monitor.errors import SleepgaugeError
from monitor.features.bags.quantiser import Quantiser
from monitor.frontend.smile import F0, MFCC, RASTA
from monitor.units import LLD_COUNT, Arrays, Floats, Ints
from training.features.block import Block, piece_of
from training.features.frames import COUNT_BYTES, CorpusFrames, read_versions
from training.features.kmeans import learn_codebook
from training.settings import Codebook, Method
from training.work.cache import Entry, key
from training.work.workers import Workers

_CLIPS_PER_PIECE = 128
_FRAMES_PER_WORD = 64  # k-means sees this many frames for each word, within the limits of the sample
_LEAST_FRAMES = 16_384
_BATCH_FRAMES = 4096  # short clips are searched together, to fill the kernel's tiles


def sample_size(size: int, available: int) -> int:
    """How many frames k-means uses for a codebook of this size."""
    return min(available, max(_LEAST_FRAMES, _FRAMES_PER_WORD * size))


def learn_member(standard: Floats, parts: int, size: int, method: str, iterations: int, seed: int) -> Floats:
    """One seed's (parts, size, dims) codebooks, from its own draw of the standardised frames."""
    if len(standard) < size:
        raise SleepgaugeError(
            f"There are {len(standard)} training frames, too few for {size} words. Lower codebook.size."
        )
    rng = np.random.default_rng(seed)
    drawn = standard[np.sort(rng.choice(len(standard), sample_size(size, len(standard)), replace=False))]
    return np.stack(
        [learn_codebook(part, size, method=method, iterations=iterations, rng=rng) for part in np.hsplit(drawn, parts)]
    )


def learn_ensemble(
    frames: CorpusFrames, rows: Ints, settings: Codebook, size: int, method: Method, workers: Workers
) -> Quantiser:
    """Scaler and codebooks from the frames of `rows` alone."""
    emphasis = np.ones((2, LLD_COUNT), np.float32)
    emphasis[:, F0], emphasis[:, RASTA], emphasis[:, MFCC] = astuple(settings.emphasis)
    material = key([frames.entries[row].key for row in rows], settings.sample_frames, emphasis)
    entries = [
        workers.cache.entry("codebooks", material, size, method, settings.iterations, seed)
        for seed in settings.seed_list
    ]
    missing = [(entry, seed) for entry, seed in zip(entries, settings.seed_list, strict=True) if not entry.find()]
    if missing:
        sample, mean, deviation = frames.sample(rows, settings.sample_frames)
        deviation = deviation / emphasis.ravel()
        learn = partial(_learn, (sample - mean) / deviation, {"mean": mean, "deviation": deviation})
        workers.run(
            f"Codebooks of {size}",
            [partial(learn, entry, 2, size, method, settings.iterations, seed) for entry, seed in missing],
        )
    members = [entry.read() for entry in entries]
    codebooks = np.stack([member["codebooks"] for member in members])
    return Quantiser(members[0]["mean"], members[0]["deviation"], codebooks, settings.assignments)


def _learn(standard: Floats, scaler: Arrays, entry: Entry, *settings: Any) -> None:
    entry.write(scaler | {"codebooks": learn_member(standard, *settings)})


def count_bags(frames: CorpusFrames, quantiser: Quantiser, weighting: str, workers: Workers) -> list[Block]:
    """One block for each member."""
    members = [key(quantiser.mean, quantiser.deviation, books, quantiser.assignments) for books in quantiser.codebooks]
    pieces, tasks, missing_bags = [], [], 0
    for start in range(0, len(frames.entries), _CLIPS_PER_PIECE):
        sources = frames.entries[start : start + _CLIPS_PER_PIECE]
        clips = key([source.key for source in sources])
        pieces.append([workers.cache.entry("bags", clips, member) for member in members])
        if not all(entry.find() for entry in pieces[-1]):
            tasks.append(partial(_count_piece, sources, quantiser, pieces[-1]))
            missing_bags += sum(frames.versions[start : start + _CLIPS_PER_PIECE])
    # The check at the start cannot know whether frames that were cached have these bags.
    workers.cache.require_room(COUNT_BYTES * quantiser.word_count * missing_bags)
    workers.run(f"Bags of {quantiser.codebooks.shape[2]}", tasks)
    size = quantiser.word_count // len(members)
    return [Block(tuple(member), size, weighting) for member in zip(*pieces, strict=True)]


def count_words(quantiser: Quantiser, clips: Sequence[Floats]) -> Ints:
    """(clips, words) counts, in the smallest type that holds them."""
    counts = np.zeros((len(clips), quantiser.word_count), np.min_scalar_type(max(map(len, clips), default=0)))
    start = 0
    while start < len(clips):
        ends = np.cumsum([len(clip) for clip in clips[start : start + _BATCH_FRAMES // 16]])
        ends = ends[: max(1, int(ends.searchsorted(_BATCH_FRAMES)))]
        words = quantiser.words(np.concatenate(clips[start : start + len(ends)]))
        for own in np.split(words, ends[:-1]):
            counts[start] = quantiser.count(own)
            start += 1
    return counts


def _count_piece(sources: Sequence[Entry], quantiser: Quantiser, targets: list[Entry]) -> None:
    clips = [read_versions(source) for source in sources]
    versions = [version.values for clip in clips for version in clip]
    counts = count_words(quantiser, versions).reshape(len(versions), len(targets), -1)
    per_clip, lengths = [len(clip) for clip in clips], [len(version) for version in versions]
    for member, target in enumerate(targets):
        own = counts[:, member]
        target.write(piece_of(own.astype(np.min_scalar_type(own.max())), per_clip, lengths))
