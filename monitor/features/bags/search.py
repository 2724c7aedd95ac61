"""Nearest words: a coarse pass over every word, with one frame in each SIMD lane, and exact distances to a few.

The coarse pass works on bytes where the processor multiplies four at once, and else on the floats themselves. It
bounds its own rounding, so it never loses a word that could be among the nearest. A frame's words thus do not depend
on its neighbours or on the block size.
"""

from typing import NamedTuple

import numpy as np

from monitor.features.bags import lanes
from monitor.features.bags.lanes import DEPTH, LANES, accumulate, broadcast, fill, load, multiply_add, store, where_less
from monitor.jit import kernel
from monitor.units import Floats, Ints

GROUP = 6  # words at a time: twelve registers of sums, which fits AVX2's sixteen
_TILES = 16  # tiles that share one pass over a codebook, and together stay in the L2 cache
_FLOAT_ERROR = 1e-5  # of a vector's length; covers the rounding of sums in single precision
_LARGEST_BYTE, _BYTE_ZERO = 127, 128
# A vector v is coded as step * code, which is `error` away from it. These follow the rows of the codes.
_STEP, _LENGTH, _ERROR, _SQUARE, _FACTS = range(5)
_NO_BOUND = float(np.finfo(np.float32).max)  # under the infinite square of a word that only fills up its group


class Packed(NamedTuple):
    """`coarse` is (books, groups, rows, GROUP): the sums' start, the codes, then the facts. `exact` has the words."""

    coarse: Floats
    exact: Floats
    dims: int


def pack(codebooks: Floats) -> Packed:
    """From (books, size, dims)."""
    books, size, dims = codebooks.shape
    exact = _aligned(books, size, -(-dims // LANES) * LANES, zeros=True)
    exact[..., :dims] = codebooks
    coarse = np.zeros((books, -(-size // GROUP), 1 + -(-dims // DEPTH) + _FACTS, GROUP), np.float32)
    _pack(exact, dims, coarse, coarse.view(np.int32))
    return Packed(coarse, exact, dims)


def nearest(frames: Floats, packed: Packed, count: int, *, stride: int = 0) -> Ints:
    """The `count` nearest words of each frame in each book, nearest first, as (frames, books, count).

    `frames` is (n, parts * dims), and book `b` quantises part `b % parts`. Its words are numbered from
    `b * stride`. Of two words equally near, the first wins.
    """
    frames, (coarse, exact, dims) = np.ascontiguousarray(frames, dtype=np.float32), packed
    words = np.empty((len(frames), len(coarse), count), np.int32)
    held, parts, rows = min(_TILES, -(-len(frames) // LANES)), frames.shape[1] // dims, coarse.shape[1] * GROUP
    tiles = _aligned(held, parts, coarse.shape[2] - 1, LANES, zeros=True)
    padded = _aligned(held, parts, LANES, exact.shape[2], zeros=True)
    room = _aligned(2 * count + 3 * rows + 2, LANES, zeros=False)
    _search(frames, dims, coarse, exact, stride, tiles, tiles.view(np.int32), padded, room, words)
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
def _code(vector: Floats, dims: int, zero: int, column: Floats, integers: Ints) -> int:
    """Write a padded vector's codes and facts down a column, which has both types. Returns the sum of its bytes."""
    steps, largest, square, error, bytes_sum = len(column) - _FACTS, np.float32(1e-20), 0.0, 0.0, 0
    for value in vector[:dims]:
        largest, square = max(largest, abs(value)), square + np.float64(value) ** 2
    step = largest / np.float32(_LARGEST_BYTE) if DEPTH > 1 else np.float32(1)
    for row in range(steps):
        if DEPTH == 1:
            column[row] = vector[row]
        else:
            cell = 0
            for place in range(DEPTH):
                value = vector[DEPTH * row + place]
                byte = int(np.rint(value / step)) if abs(value) <= largest else 0
                error, bytes_sum = error + (np.float64(value) - step * byte) ** 2, bytes_sum + byte
                cell |= (byte + zero & 255) << 8 * place
            integers[row] = cell
    error = np.sqrt(error) + _FLOAT_ERROR * np.sqrt(square)
    column[steps + _STEP], column[steps + _LENGTH] = step, np.sqrt(square) + error
    column[steps + _ERROR], column[steps + _SQUARE] = error, square
    return bytes_sum


@kernel
def _pack(exact: Floats, dims: int, coarse: Floats, integers: Ints) -> None:
    for book in range(len(coarse)):
        for word in range(coarse.shape[1] * GROUP):
            column, ints = coarse[book, word // GROUP, :, word % GROUP], integers[book, word // GROUP, :, word % GROUP]
            if word < exact.shape[1]:
                ints[0] = -_BYTE_ZERO * _code(exact[book, word], dims, 0, column[1:], ints[1:])
            else:
                column[len(column) - _FACTS + _SQUARE] = np.inf


@kernel
def _search(
    frames: Floats,
    dims: int,
    coarse: Floats,
    exact: Floats,
    stride: int,
    tiles: Floats,
    tile_integers: Ints,
    padded: Floats,
    room: Floats,
    words: Ints,
) -> None:
    count, parts, rows = words.shape[2], tiles.shape[1], coarse.shape[1] * GROUP
    best, bounds = room[: 2 * count], room[2 * count : 2 * count + rows + 1]
    candidates, listed = room[2 * count + rows + 1 :], np.empty((2, rows + 1), np.int64)
    found = np.empty(LANES, np.int64)
    for start in range(0, len(frames), _TILES * LANES):
        held = min(_TILES * LANES, len(frames) - start)
        for frame in range(held):
            tile, lane = divmod(frame, LANES)
            for part in range(parts):
                own, given = padded[tile, part, lane], frames[start + frame, part * dims :]
                for dim in range(dims):
                    own[dim] = given[dim]
                _code(own, dims, _BYTE_ZERO, tiles[tile, part, :, lane], tile_integers[tile, part, :, lane])
        for book in range(len(coarse)):
            for tile in range((held + LANES - 1) // LANES):
                used = min(LANES, held - tile * LANES)
                length = _list_words(tiles[tile, book % parts], used, coarse[book], best[:count], bounds, listed[0])
                _measure(
                    padded[tile, book % parts], exact[book], best[count - 1], bounds[:length], listed, candidates, found
                )
                _rank(candidates, found, best)
                for lane in range(used):
                    for rank in range(count):
                        words[start + tile * LANES + lane, book, rank] = book * stride + int(best[count + rank, lane])


@kernel
def _list_words(tile: Floats, used: int, book: Floats, least: Floats, bounds: Floats, listed: Ints) -> int:
    """Lists the words that may be near some frame, with the `bounds` from below of their distances less the frame's
    own square. Returns how many. `least` gets the least bounds from above, in order."""
    steps, last, length = len(tile) - _FACTS, (len(least) - 1) * LANES, 0
    least[:, :used], least[:, used:] = _NO_BOUND, -np.inf
    facts, minus_two = steps * LANES, fill(-2)
    step = lanes.multiply(load(tile, facts + _STEP * LANES), minus_two)
    size = lanes.multiply(load(tile, facts + _LENGTH * LANES), minus_two)
    error = lanes.multiply(load(tile, facts + _ERROR * LANES), minus_two)
    for group in range(len(book)):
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
        # Every word is written, and kept only if some lane wants it: a branch for each would be mispredicted.
        worst, first = load(least, last), length
        for offset, sums in enumerate((a, b, c, d, e, f)):
            own = at + GROUP + offset
            low = multiply_add(size, broadcast(book, own + _ERROR * GROUP), broadcast(book, own + _SQUARE * GROUP))
            low = multiply_add(error, broadcast(book, own + _LENGTH * GROUP), low)
            low = multiply_add(lanes.accumulated(sums), lanes.multiply(step, broadcast(book, own + _STEP * GROUP)), low)
            store(bounds, length * LANES, low)
            listed[length] = group * GROUP + offset
            length += lanes.lanes_at_most(low, worst) != 0
        for place in range(first, length):
            own = at + GROUP + listed[place] - group * GROUP
            slack = lanes.multiply(size, broadcast(book, own + _ERROR * GROUP))
            slack = multiply_add(error, broadcast(book, own + _LENGTH * GROUP), slack)
            high = multiply_add(slack, minus_two, load(bounds, place * LANES))
            for slot in range(0, last + 1, LANES):
                kept = load(least, slot)
                store(least, slot, where_less(high, kept, high, kept))
                high = where_less(kept, high, high, kept)
    return length


@kernel
def _measure(
    frames: Floats, book: Floats, limit: Floats, bounds: Floats, listed: Ints, candidates: Floats, found: Ints
) -> None:
    """For each lane, the exact distance and the number of each word whose bound is within its `limit`, in rows of
    `candidates` that take turns. `found` gets how many."""
    width, worst, length = frames.shape[1], load(limit, 0), 0
    for place in range(len(bounds)):
        wanted = lanes.lanes_at_most(load(bounds, place * LANES), worst)
        listed[0, length], listed[1, length] = listed[0, place], wanted
        length += wanted != 0
    found[:] = 0
    place, wanted = 0, listed[1, 0]
    while place < length:
        word, lane, squares = listed[0, place], lanes.lowest_bit(wanted), fill(0)
        for at in range(0, width, LANES):
            difference = lanes.subtract(load(frames, lane * width + at), load(book, word * width + at))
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
