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


def test_a_processor_without_wide_vectors_finds_the_same_words(tmp_path):
    code = """
import numpy as np
from monitor.features.bags.search import LANES, nearest, pack
points = np.random.default_rng(0).integers(-9, 9, (70, 5)).astype(np.float32)
print(nearest(points, pack(points[None, :40]), 3).ravel().tolist(), LANES)
"""
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    own, plain = (subprocess.check_output([sys.executable, "-c", code], env=env).split(b"]") for env in (None, generic))
    assert own[0] == plain[0] and int(plain[1]) == 8
