"""Codebooks: sampled frames, k-means++ seeding and Lloyd's iterations, on the monitor's own search."""

import numpy as np
from numpy.random import Generator

from monitor.features.bags.search import nearest, pack
from monitor.jit import kernel
from monitor.units import Floats, Ints


def learn_codebook(frames: Floats, size: int, *, method: str, iterations: int, rng: Generator) -> Floats:
    """(size, dims) words for (n, dims) standardised frames.

    `method` is "random" (sampled frames), "random++" (k-means++ seeding alone) or "kmeans++".
    """
    frames = np.ascontiguousarray(frames, np.float32)
    if method == "random":
        return frames[rng.choice(len(frames), size, replace=False)]
    words = _seed(frames, size, rng)
    for _ in range(iterations if method == "kmeans++" else 0):
        if not _move_to_means(frames, _closest(frames, words), words):
            break
    return words


def _closest(frames: Floats, words: Floats) -> Ints:
    return nearest(frames, pack(words[None]), 1).ravel()


def _seed(frames: Floats, size: int, rng: Generator) -> Floats:
    """Exact k-means++, without a pass over the frames for each word.

    Candidates are drawn by distances that are a batch out of date, and so too large. Accepting each with
    the probability (true distance / old distance) gives the true distribution.
    """
    words = np.empty((size, frames.shape[1]), np.float32)
    words[0] = frames[rng.integers(len(frames))]
    distances = np.full(len(frames), np.inf)
    known, chosen = 0, 1
    while chosen < size:
        batch = words[known:chosen]
        _shorten(distances, frames, batch, _closest(frames, batch))
        known, cumulative = chosen, np.cumsum(distances)
        if cumulative[-1] == 0:  # fewer distinct frames than words
            words[chosen:] = words[0]
            break
        draws = min(4 * chosen, 256)
        candidates = np.searchsorted(cumulative, rng.random(draws) * cumulative[-1], side="right")
        chosen = _accept(frames[candidates], distances[candidates] * rng.random(draws), words, chosen)
    return words


@kernel
def _distance(a: Floats, b: Floats) -> float:
    first = second = third = fourth = 0.0  # four sums, since each addition waits for the one before
    whole = len(a) // 4 * 4
    for dim in range(0, whole, 4):
        first += (a[dim] - b[dim]) ** 2
        second += (a[dim + 1] - b[dim + 1]) ** 2
        third += (a[dim + 2] - b[dim + 2]) ** 2
        fourth += (a[dim + 3] - b[dim + 3]) ** 2
    for dim in range(whole, len(a)):
        first += (a[dim] - b[dim]) ** 2
    return first + second + third + fourth


@kernel
def _shorten(distances: Floats, frames: Floats, words: Floats, closest: Ints) -> None:
    for frame in range(len(frames)):
        distances[frame] = min(distances[frame], _distance(frames[frame], words[closest[frame]]))


@kernel
def _accept(candidates: Floats, thresholds: Floats, words: Floats, first: int) -> int:
    chosen = first
    for at in range(len(candidates)):
        accepted = chosen < len(words)
        for word in range(first, chosen):
            accepted = accepted and _distance(candidates[at], words[word]) > thresholds[at]
        if accepted:
            words[chosen] = candidates[at]
            chosen += 1
    return chosen


@kernel
def _move_to_means(frames: Floats, closest: Ints, words: Floats) -> bool:
    """One update. A word that no frame chose stays. Returns whether any word moved."""
    sums, counts = np.zeros(words.shape), np.zeros(len(words))
    for frame in range(len(frames)):
        counts[closest[frame]] += 1
        total, row = sums[closest[frame]], frames[frame]
        for dim in range(len(row)):
            total[dim] += row[dim]
    moved = False
    for word in range(len(words)):
        for dim in range(words.shape[1] if counts[word] else 0):
            mean = np.float32(sums[word, dim] / counts[word])
            moved |= mean != words[word, dim]
            words[word, dim] = mean
    return moved
