import os
import subprocess
import sys

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from monitor.features.bags.search import nearest, pack


@given(st.integers(0, 600), st.integers(1, 70), st.integers(1, 9), st.integers(1, 10), st.integers(0, 99))
def test_words_are_those_that_numpy_finds(frames, size, dims, count, seed):
    rng, count = np.random.default_rng(seed), min(count, size)
    # Small whole numbers make the arithmetic exact and ties common.
    books, points = rng.integers(-4, 5, (4, size, dims)), rng.integers(-4, 5, (frames, 2, dims))
    distances = np.square(points[:, [0, 1, 0, 1], None] - books).sum(axis=3)
    expected = distances.argsort(axis=2, kind="stable")[:, :, :count] + size * np.arange(4)[:, None]
    found = nearest(points.reshape(frames, 2 * dims), pack(books.astype(np.float32)), count, stride=size)
    assert np.array_equal(found, expected)


@given(st.integers(0, 99), st.sampled_from([1e-3, 1, 1e3]))
def test_the_coarse_pass_loses_no_word_among_near_ties_and_long_tails(seed, scale):
    rng = np.random.default_rng(seed)
    centres = rng.standard_t(2, (8, 65)) * scale
    books, points = (
        (centres[rng.integers(8, size=n)] + rng.normal(0, 0.02 * scale, (n, 65))).astype("f") for n in (300, 70)
    )
    distances = np.square(points[:, None].astype(float) - books).sum(axis=2)
    found = np.take_along_axis(distances, nearest(points, pack(books[None]), 5)[:, 0], axis=1)
    np.testing.assert_allclose(found, np.sort(distances)[:, :5], rtol=1e-5)


def test_frames_that_are_not_numbers_get_some_words_and_spoil_no_others():
    points = np.random.default_rng(0).normal(size=(40, 65)).astype("f")
    packed, spoilt = pack(points[None, :20]), points.copy()
    spoilt[3, 7], spoilt[9] = np.nan, np.inf
    clean, found = nearest(points, packed, 3), nearest(spoilt, packed, 3)
    assert 0 <= found.min() <= found.max() < 20 and np.flatnonzero((clean != found).any(axis=(1, 2))).tolist() == [3, 9]


def test_a_processor_without_wide_vectors_or_byte_products_finds_the_same_words(tmp_path):
    code = """
import numpy as np
from monitor.features.bags.search import DEPTH, LANES, nearest, pack
points = np.random.default_rng(0).integers(-9, 9, (70, 65)).astype(np.float32)
print(nearest(points, pack(points[None, :40]), 3).ravel().tolist(), LANES * DEPTH)
"""
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    own, plain = (subprocess.check_output([sys.executable, "-c", code], env=env).split(b"]") for env in (None, generic))
    assert own[0] == plain[0] and int(plain[1]) == 8
