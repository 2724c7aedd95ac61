"""Nearest words: a coarse pass over every word, with one frame in each SIMD lane, and exact distances to a few.

The coarse pass works on bytes where the processor multiplies several at once, and else on the floats themselves. It
bounds its own rounding, so it never loses a word that could be among the nearest. A frame's words thus do not depend
on its neighbours or on the block size, and on the processor only where two distances tie in rounding.

The bound: let v be coded with an error of length e. For any t, a squared distance between two coded vectors is off by
at most the sum of their slacks, t (|v| + e)^2 + e^2 / t. That is tightest where t is e / |v|.
"""

from typing import Any, NamedTuple

import numpy as np

from monitor.features.bags import lanes
from monitor.features.bags.lanes import (
    DEPTH,
    LANES,
    accumulate,
    add,
    broadcast,
    fill,
    load,
    multiply,
    multiply_add,
    store,
    subtract,
    where_less,
)
from monitor.jit import kernel
from monitor.units import Floats, Ints

GROUP = 6  # words at a time: twelve registers of sums, which fits AVX2's sixteen
_TILES = 64  # tiles that share one pass over a codebook, which then comes from memory only once
_BUCKETS = 4  # for each wanted word; with so many, two of the nearest seldom share one
_LARGEST_BYTE, _BYTE_ZERO = 127, 128
# A sum of products is at most the product of the lengths. Frames have more room in a byte, so they get more here too.
_LONGEST_WORD = 0.8 * lanes.LARGEST_SUM**0.5
_LONGEST_FRAME = 0.999 * lanes.LARGEST_SUM / _LONGEST_WORD
_ROUNDER = 1.5 * 2**23  # adding this to a small float rounds it, and leaves the whole number in its lowest byte
_T = 0.9 / (_LARGEST_BYTE * lanes.LARGEST_SIGNED_BYTE) ** 0.5  # the usual e / |v| of 65 LLDs
_FLOAT_SLACK = 2e-5  # covers the rounding of sums in single precision
# The slack without a root, as (|v| + e)^2 is at most 1.01 |v|^2 + 101 e^2.
_SLACK_OF_SQUARE, _SLACK_OF_ERROR = _FLOAT_SLACK + (1.01 * _T if DEPTH > 1 else 0), 101 * _T + 1 / _T
# A tile has a column for each vector: its codes, then these. The vector is about step * code. A word's sums begin at
# its start, which cancels the `_BYTE_ZERO` in a frame's codes.
_STEP, _SLACK, _SQUARE, _START, _FACTS = range(5)
# What follows a packed word's codes: its step, twice its slack, and its square less its slack.
_WORD_STEP, _WORD_RANGE, _WORD_LOW = range(3)


class Packed(NamedTuple):
    """`exact` has the words. `coarse` is (books, groups, rows, GROUP), and its rows are the start of the sums, the
    codes, and the three `_WORD` facts."""

    coarse: Floats
    exact: Floats
    dims: int


def pack(codebooks: Floats) -> Packed:
    """From (books, size, dims)."""
    books, size, dims = codebooks.shape
    exact = _aligned(books, size, -(-dims // LANES) * LANES, zeros=True)
    exact[..., :dims] = codebooks
    coarse = np.full((books, -(-size // GROUP), -(-dims // DEPTH) + _FACTS, GROUP), np.nan, np.float32)  # near nothing
    tile = np.empty((coarse.shape[2], LANES), np.float32)
    _pack(exact, coarse, coarse.view(np.int32), tile, tile.view(np.int32))
    return Packed(coarse, exact, dims)


def nearest(frames: Floats, packed: Packed, count: int, *, stride: int = 0) -> Ints:
    """The `count` nearest words of each frame in each book, nearest first, as (frames, books, count).

    `frames` is (n, parts * dims), and book `b` quantises part `b % parts`. Its words are numbered from
    `b * stride`. Of two words equally near, the first wins.
    """
    frames, (coarse, exact, dims) = np.ascontiguousarray(frames, dtype=np.float32), packed
    words = np.empty((len(frames), len(coarse), count), np.int32)
    held, parts, rows = min(_TILES, -(-len(frames) // LANES)), frames.shape[1] // dims, coarse.shape[1] * GROUP
    tiles = _aligned(held, parts, coarse.shape[2], LANES, zeros=False)
    padded = _aligned(held, parts, LANES, exact.shape[2], zeros=True)
    room = _aligned((2 + _BUCKETS) * count + 2 * rows + 2, LANES, zeros=False)
    _search(frames, dims, coarse, exact, stride, tiles, padded, room, words)
    return words


def _aligned(*shape: int, zeros: bool) -> Floats:
    """It starts on a cache line: a vector load across two lines costs double."""
    size = 1
    for length in shape:
        size *= length
    room = np.zeros(size + 16, np.float32) if zeros else np.empty(size + 16, np.float32)
    start = -room.__array_interface__["data"][0] % 64 // 4
    return room[start : start + size].reshape(shape)


@kernel
def _fit(values: Floats, largest_byte: int, longest: float) -> tuple[Any, Any]:
    """For each column: the finest step at which no code is above `largest_byte` and neither half of the codes is longer
    than `longest`; and the column's square. The halves take two dimensions by turns, as `accumulate` does."""
    largest, own, other = fill(1e-20), fill(0), fill(0)
    for dim in range(len(values)):
        value = load(values, dim * LANES)
        size = where_less(value, fill(0), subtract(fill(0), value), value)
        largest, own = where_less(largest, size, size, largest), multiply_add(value, value, own)
        if dim % 2:
            own, other = other, own
    unrounded = max(longest - 0.5 * (len(values) / 2) ** 0.5, longest / 2)  # rounding adds a half, or at most doubles
    by_size = lanes.divide(largest, fill(largest_byte))
    by_length = lanes.divide(lanes.root(where_less(own, other, other, own)), fill(unrounded))
    return where_less(by_size, by_length, by_length, by_size) if DEPTH > 1 else fill(1), add(own, other)


@kernel
def _code(vectors: Floats, largest_byte: int, longest: float, zero: int, tile: Floats) -> None:
    """Up to `LANES` padded vectors to the columns of a tile."""
    steps = len(tile) - _FACTS
    values = np.zeros((DEPTH * steps, LANES), np.float32)
    for lane in range(len(vectors)):
        for dim in range(len(values)):
            values[dim, lane] = vectors[lane, dim]
    step, square = _fit(values, largest_byte, longest)
    rounder, error, start, zeros = fill(_ROUNDER + zero), fill(0), fill(0), fill(0)
    for _ in range(DEPTH if DEPTH > 1 else 0):
        zeros = lanes.shift_in_byte(zeros, fill(_ROUNDER + _BYTE_ZERO))
    for row in range(steps):
        cell, negated = load(values, DEPTH * row * LANES), fill(0)
        for dim in range(DEPTH * row, DEPTH * (row + 1)) if DEPTH > 1 else range(0):
            value = load(values, dim * LANES)
            rounded = add(lanes.divide(value, step), rounder)
            cell, code = lanes.shift_in_byte(cell, rounded), subtract(rounded, rounder)
            missed = subtract(value, multiply(step, code))
            error, negated = multiply_add(missed, missed, error), lanes.shift_in_byte(negated, subtract(rounder, code))
        store(tile, row * LANES, cell)
        start = accumulate(zeros, negated, start)
    slack = multiply_add(error, fill(_SLACK_OF_ERROR), multiply(square, fill(_SLACK_OF_SQUARE)))
    for fact, value in enumerate((step, slack, square, start)):
        store(tile, (steps + fact) * LANES, value)
    tile[steps + _STEP, len(vectors) :] = np.nan  # a lane without a vector is near nothing


@kernel
def _pack(exact: Floats, coarse: Floats, integers: Ints, tile: Floats, tile_integers: Ints) -> None:
    steps = len(tile) - _FACTS
    for book in range(len(coarse)):
        for word in range(exact.shape[1]):
            lane = word % LANES
            if lane == 0:
                _code(exact[book, word : word + LANES], lanes.LARGEST_SIGNED_BYTE, _LONGEST_WORD, 0, tile)
            column, cells = coarse[book, word // GROUP, :, word % GROUP], integers[book, word // GROUP, :, word % GROUP]
            cells[0] = tile_integers[steps + _START, lane]
            for row in range(steps):
                cells[1 + row] = tile_integers[row, lane]
            slack = tile[steps + _SLACK, lane]
            facts = column[1 + steps :]
            facts[_WORD_STEP], facts[_WORD_RANGE] = tile[steps + _STEP, lane], 2 * slack
            facts[_WORD_LOW] = tile[steps + _SQUARE, lane] - slack


@kernel
def _search(
    frames: Floats,
    dims: int,
    coarse: Floats,
    exact: Floats,
    stride: int,
    tiles: Floats,
    padded: Floats,
    room: Floats,
    words: Ints,
) -> None:
    count, parts, rows = words.shape[2], tiles.shape[1], coarse.shape[1] * GROUP
    best, buckets, rest = room[: 2 * count], room[2 * count : (2 + _BUCKETS) * count], room[(2 + _BUCKETS) * count :]
    listed, found = np.empty((2, rows + 1), np.int64), np.empty(LANES, np.int64)
    for start in range(0, len(frames), _TILES * LANES):
        held = min(_TILES * LANES, len(frames) - start)
        for tile in range((held + LANES - 1) // LANES):
            used = min(LANES, held - tile * LANES)
            for part in range(parts):
                for lane in range(used):
                    own, given = padded[tile, part, lane], frames[start + tile * LANES + lane, part * dims :]
                    for dim in range(dims):
                        own[dim] = given[dim]
                _code(padded[tile, part, :used], _LARGEST_BYTE, _LONGEST_FRAME, _BYTE_ZERO, tiles[tile, part])
        for book in range(len(coarse)):
            for tile in range((held + LANES - 1) // LANES):
                used, coded = min(LANES, held - tile * LANES), tiles[tile, book % parts]
                length = _list_words(coded, coarse[book], buckets, best[:count], rest, listed)
                _measure(padded[tile, book % parts], exact[book], listed, length, rest, found)
                _rank(rest, found, best)
                for lane in range(used):
                    for rank in range(count):
                        words[start + tile * LANES + lane, book, rank] = book * stride + int(best[count + rank, lane])


@kernel
def _list_words(tile: Floats, book: Floats, buckets: Floats, least: Floats, bounds: Floats, listed: Ints) -> int:
    """`listed` gets the words that may be near some frame, and a bit for each such frame. Returns how many.

    Words fall into `buckets` by turns, and each bucket keeps the least bound from above. If `len(least)` buckets hold
    a word within some distance, no word beyond it is wanted. That limit is renewed each time the words have doubled.
    """
    words, wishes, start, length = listed[0], listed[1], 0, 0
    buckets[:], least[:] = np.inf, np.inf
    while start < len(book):
        stop = min(len(book), max(2 * start, len(buckets)))
        length = _estimate(tile, book, start, stop, buckets, least[-1], bounds, words, length)
        _renew_limit(tile, buckets, least)
        start = stop
    limit, kept = load(least[-1], 0), 0
    for place in range(length):
        wanted = lanes.lanes_at_most(load(bounds, place * LANES), limit)
        words[np.uint64(kept)], wishes[np.uint64(kept)] = words[place], wanted
        kept += wanted != 0
    return kept


@kernel
def _estimate(
    tile: Floats,
    book: Floats,
    start: int,
    stop: int,
    buckets: Floats,
    limits: Floats,
    bounds: Floats,
    words: Ints,
    length: int,
) -> int:
    """Lengthens the list of `words` by those in some groups that are within a lane's limit. Their `bounds` are from
    below, and leave out the frame's own square and slack."""
    steps, bucket, limit = len(tile) - _FACTS, start % len(buckets), load(limits, 0)
    step = multiply(load(tile, (steps + _STEP) * LANES), fill(-2))
    for group in range(start, stop):
        at = group * book.shape[1] * GROUP
        a, b, c = broadcast(book, at), broadcast(book, at + 1), broadcast(book, at + 2)
        d, e, f = broadcast(book, at + 3), broadcast(book, at + 4), broadcast(book, at + 5)
        for row in range(steps):
            at += GROUP
            x = load(tile, row * LANES)
            a = accumulate(x, broadcast(book, at), a)
            b = accumulate(x, broadcast(book, at + 1), b)
            c = accumulate(x, broadcast(book, at + 2), c)
            d = accumulate(x, broadcast(book, at + 3), d)
            e = accumulate(x, broadcast(book, at + 4), e)
            f = accumulate(x, broadcast(book, at + 5), f)
        least = load(buckets, bucket * LANES)
        for offset, sums in enumerate((a, b, c, d, e, f)):
            own = at + GROUP + offset
            both_steps = multiply(step, broadcast(book, own + _WORD_STEP * GROUP))
            low = multiply_add(lanes.accumulated(sums), both_steps, broadcast(book, own + _WORD_LOW * GROUP))
            high = add(low, broadcast(book, own + _WORD_RANGE * GROUP))
            least = where_less(high, least, high, least)
            # Every word is written, and kept only if some lane wants it: a branch for each would be mispredicted.
            store(bounds, length * LANES, low)
            words[np.uint64(length)] = group * GROUP + offset
            length += lanes.lanes_at_most(low, limit) != 0
        store(buckets, bucket * LANES, least)
        bucket = bucket + 1 if bucket + 1 < len(buckets) else 0
    return length


@kernel
def _renew_limit(tile: Floats, buckets: Floats, least: Floats) -> None:
    """`least` gets each lane's least buckets in order, with the frame's own slack on either side."""
    slack = load(tile, (len(tile) - _FACTS + _SLACK) * LANES)
    least[:] = np.inf
    for bucket in range(len(buckets)):
        high = multiply_add(slack, fill(2), load(buckets, bucket * LANES))
        for slot in range(0, len(least) * LANES, LANES):
            kept = load(least, slot)
            store(least, slot, where_less(high, kept, high, kept))
            high = where_less(kept, high, high, kept)


@kernel
def _measure(frames: Floats, book: Floats, listed: Ints, length: int, candidates: Floats, found: Ints) -> None:
    """For each lane, the exact distance and the number of each word that it wants, in rows of `candidates` that take
    turns. `found` gets how many."""
    found[:] = 0
    width, place, wanted = frames.shape[1], 0, listed[1, 0]
    while place < length:
        word, lane, squares = listed[0, np.uint64(place)], lanes.lowest_bit(wanted), fill(0)
        for at in range(0, width, LANES):
            difference = subtract(load(frames, lane * width + at), load(book, word * width + at))
            squares = multiply_add(difference, difference, squares)
        row = np.uint64(2 * found[np.uint64(lane)])
        candidates[row, np.uint64(lane)], candidates[row + np.uint64(1), np.uint64(lane)] = lanes.total(squares), word
        found[np.uint64(lane)] += 1
        wanted &= wanted - 1
        is_done = wanted == 0  # as arithmetic, for the same reason
        place += is_done
        wanted |= listed[1, np.uint64(place)] & -np.int64(is_done)


@kernel
def _rank(candidates: Floats, found: Ints, best: Floats) -> None:
    """`best` gets each lane's least distances in order, and then their words."""
    count = len(best) // 2
    for lane in range(LANES):
        best[0, lane] = found[lane]
    counts = load(best, 0)
    best[:count], best[count:] = np.inf, 0
    for row in range(found.max()):
        distance = where_less(fill(row), counts, load(candidates, 2 * row * LANES), fill(np.inf))
        carried, carried_word = distance, load(candidates, (2 * row + 1) * LANES)
        for slot in range(0, count * LANES, LANES):
            kept, kept_word = load(best, slot), load(best, count * LANES + slot)
            store(best, slot, where_less(distance, kept, carried, kept))
            store(best, count * LANES + slot, where_less(distance, kept, carried_word, kept_word))
            carried = where_less(distance, kept, kept, carried)
            carried_word = where_less(distance, kept, kept_word, carried_word)
