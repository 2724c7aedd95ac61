"""Nearest words: distances and selection fused in one kernel, with one frame in each SIMD lane.

A frame's arithmetic does not depend on its neighbours, so its words are the same at any block size.
"""

import numpy as np

from monitor.features.bags.lanes import LANES, any_less, broadcast, fill, load, multiply_add, store, where_less
from monitor.jit import kernel
from monitor.units import Floats, Ints

GROUP = 6  # words at a time: twelve registers of sums, which fits AVX2's sixteen
_TILES = 16  # tiles that share one pass over a codebook, and together stay in the L2 cache


def pack(codebooks: Floats) -> Floats:
    """Lay out (books, size, dims) as (books, groups, 1 + dims, GROUP): |w|^2, then -2w."""
    books, size, dims = codebooks.shape
    rows = np.zeros((books, -(-size // GROUP) * GROUP, 1 + dims), np.float32)
    rows[:, :size, 0] = np.square(codebooks, dtype=np.float64).sum(axis=2)
    rows[:, size:, 0] = np.inf
    rows[:, :size, 1:] = -2 * codebooks
    return np.ascontiguousarray(rows.reshape(books, -1, GROUP, 1 + dims).transpose(0, 1, 3, 2))


def nearest(frames: Floats, packed: Floats, count: int, *, stride: int = 0) -> Ints:
    """The `count` nearest words of each frame in each book, nearest first, as (frames, books, count).

    `frames` is (n, parts * dims), and book `b` quantises part `b % parts`. Its words are numbered from
    `b * stride`. Of two words equally near, the first wins.
    """
    frames = np.ascontiguousarray(frames, dtype=np.float32)
    words = np.empty((len(frames), len(packed), count), np.int32)
    tiles = _aligned(min(_TILES, -(-len(frames) // LANES)), frames.shape[1], LANES)
    _search(frames, packed, stride, tiles, _aligned(2 * count + GROUP, LANES), words)
    return words


def _aligned(*shape: int) -> Floats:
    """Zeros that start on a cache line: a vector load across two lines costs double."""
    size = 1
    for length in shape:
        size *= length
    room = np.zeros(size + 16, np.float32)
    start = -room.__array_interface__["data"][0] % 64 // 4
    return room[start : start + size].reshape(shape)


@kernel
def _search(frames: Floats, packed: Floats, stride: int, tiles: Floats, best: Floats, words: Ints) -> None:
    total, width = frames.shape
    books, groups, rows, _ = packed.shape
    dims, count = rows - 1, words.shape[2]
    # Rows of `best`: `count` distances, their `count` words, and the distances of the current group.
    indices, fresh = count * LANES, 2 * count * LANES
    for start in range(0, total, _TILES * LANES):
        held = min(_TILES * LANES, total - start)
        for frame in range(held):
            for column in range(width):
                tiles[frame // LANES, column, frame % LANES] = frames[start + frame, column]
        for book in range(books):
            for tile in range((held + LANES - 1) // LANES):
                first = (tile * width + book % (width // dims) * dims) * LANES
                for rank in range(count):
                    store(best, rank * LANES, fill(np.inf))
                    store(best, indices + rank * LANES, fill(0))
                for group in range(groups):
                    at = (book * groups + group) * rows * GROUP
                    a, b, c = broadcast(packed, at), broadcast(packed, at + 1), broadcast(packed, at + 2)
                    d, e, f = broadcast(packed, at + 3), broadcast(packed, at + 4), broadcast(packed, at + 5)
                    for dim in range(dims):
                        at += GROUP
                        x = load(tiles, first + dim * LANES)
                        a = multiply_add(x, broadcast(packed, at), a)
                        b = multiply_add(x, broadcast(packed, at + 1), b)
                        c = multiply_add(x, broadcast(packed, at + 2), c)
                        d = multiply_add(x, broadcast(packed, at + 3), d)
                        e = multiply_add(x, broadcast(packed, at + 4), e)
                        f = multiply_add(x, broadcast(packed, at + 5), f)
                    # List the words that some lane wants, without a branch to mispredict for each.
                    worst = load(best, indices - LANES)
                    wanted, listed = 0, 0
                    for offset, distance in enumerate((a, b, c, d, e, f)):
                        store(best, fresh + listed * LANES, distance)
                        hit = int(any_less(distance, worst))
                        wanted |= (offset * hit) << (3 * listed)
                        listed += hit
                    for place in range(listed):
                        distance = load(best, fresh + place * LANES)
                        carried, carried_word = distance, fill(group * GROUP + (wanted >> (3 * place) & 7))
                        for slot in range(0, indices, LANES):
                            kept, kept_word = load(best, slot), load(best, indices + slot)
                            store(best, slot, where_less(distance, kept, carried, kept))
                            store(best, indices + slot, where_less(distance, kept, carried_word, kept_word))
                            carried = where_less(distance, kept, kept, carried)
                            carried_word = where_less(distance, kept, kept_word, carried_word)
                for lane in range(min(LANES, held - tile * LANES)):
                    for rank in range(count):
                        word = int(best[count + rank, lane])
                        words[start + tile * LANES + lane, book, rank] = book * stride + word
