import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core.codegen import get_host_cpu_features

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


def test_a_large_codebook_and_more_frames_than_one_pass_holds():
    rng = np.random.default_rng(0)
    words, points = (rng.integers(-6, 7, (count, 5)).astype("f") for count in (1500, 2500))
    distances = np.square(points).sum(axis=1)[:, None] - 2 * points @ words.T + np.square(words).sum(axis=1)
    assert np.array_equal(nearest(points, pack(words[None]), 4)[:, 0], distances.argsort(axis=1, kind="stable")[:, :4])


def test_frames_that_are_not_numbers_get_some_words_and_spoil_no_others():
    points = np.random.default_rng(0).normal(size=(40, 65)).astype("f")
    packed, spoilt = pack(points[None, :20]), points.copy()
    spoilt[3, 7], spoilt[9] = np.nan, np.inf
    clean, found = nearest(points, packed, 3), nearest(spoilt, packed, 3)
    assert 0 <= found.min() <= found.max() < 20 and np.flatnonzero((clean != found).any(axis=(1, 2))).tolist() == [3, 9]


ON_ANOTHER_PROCESSOR = """
import numpy as np
from monitor.features.bags.search import DEPTH, LANES, nearest, pack
rng = np.random.default_rng(0)
points = np.concatenate([rng.integers(-9, 10, (700, 65)), rng.choice([-9, 9], (60, 65))]).astype(np.float32)
words = points[40:]  # with the largest codes side by side, whose products could overflow
distances = np.square(points[:, None] - words).sum(axis=2)
assert np.array_equal(nearest(points, pack(words[None]), 3)[:, 0], distances.argsort(axis=1, kind="stable")[:, :3])
for dims in (*range(3, 200, 7), 768, 6373):  # the largest sums: even vectors, on themselves and their opposites
    signs = rng.choice([-1, 1], (8, dims))
    even = np.concatenate([signs, signs * (np.arange(dims) % 4 < 2), signs * (np.arange(dims) % 4 > 1)]).astype("f")
    even = np.concatenate([even, -even] * 4)
    distances = np.array([np.square(one - even).sum(axis=1) for one in even])
    assert np.array_equal(nearest(even, pack(even[None]), 1).ravel(), distances.argmin(axis=1)), dims
print(LANES, DEPTH)
"""


@pytest.mark.parametrize(
    ("name", "features", "shape"),
    [("generic", "", "8 1"), ("haswell", "+avx,+avx2,+fma", "16 4"), ("skylake-avx512", "+avx512f,+avx512bw", "32 4")],
)
def test_older_processors_find_the_same_words(tmp_path, name, features, shape):
    if not set(features.split(",")) <= {"", *get_host_cpu_features().split(",")}:
        pytest.skip("this processor cannot run that code")
    settings = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output(
        [sys.executable, "-c", ON_ANOTHER_PROCESSOR], env=os.environ | settings, text=True
    )
    assert printed.strip() == shape
