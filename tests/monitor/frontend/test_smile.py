from contextlib import closing
from functools import cache

import numpy as np
import opensmile
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.frontend.deltas import Deltas
from monitor.frontend.smile.binding import to_pcm
from monitor.frontend.smile.functionals import functionals
from monitor.frontend.smile.llds import LldStream, llds_of
from tests.support import RATE, lively


@cache
def reference(feature_set, rate=RATE):
    name = {"IS13_ComParE": "IS13"}.get(feature_set, feature_set)
    return opensmile.Smile(opensmile.FeatureSet[name], "lld").process_signal(lively(13), rate).to_numpy()


def streamed(samples, block, *settings):
    with closing(LldStream(*settings)) as stream:
        blocks = [stream.push(samples[at : at + block]) for at in range(0, len(samples), block)]
        return np.concatenate([*blocks, stream.flush()])


@pytest.mark.parametrize("block", [157, 4000, 10**6])
@pytest.mark.parametrize("feature_set", ["ComParE_2016", "IS13_ComParE"])
def test_streamed_llds_equal_opensmiles_own(feature_set, block):
    assert np.array_equal(streamed(lively(13), block, feature_set), reference(feature_set))


def test_so_do_those_at_another_sample_rate():
    assert np.array_equal(streamed(lively(13), 9000, "ComParE_2016", 44_100), reference("ComParE_2016", 44_100))


def test_a_clips_llds_do_not_depend_on_the_clips_before_it():
    for samples in (lively(2), lively(11), lively(0.5), lively(2)[:0], lively(10), lively(2)):
        expected = streamed(samples, RATE, "ComParE_2016")
        assert np.array_equal(llds_of(samples, "ComParE_2016"), expected)


def test_functionals_equal_opensmiles_own():
    expected = opensmile.Smile(opensmile.FeatureSet.ComParE_2016).process_signal(lively(2), RATE).to_numpy()[0]
    found, llds = functionals(lively(2), RATE)
    assert np.array_equal(found, expected) and np.array_equal(llds, streamed(lively(2), RATE, "ComParE_2016"))


def test_a_clip_under_60_ms_has_finite_functionals():
    assert np.isfinite(functionals(lively(0.02), RATE)[0]).all()


def test_full_scale_clips_and_does_not_wrap():
    assert to_pcm(np.array([1.0, 3.0, -3.0], np.float32)).tolist() == [32767, 32767, -32768]


@given(st.lists(st.integers(0, 9), min_size=1).filter(sum))
def test_deltas_are_the_regression_formula_at_any_block_size(sizes):
    llds = np.random.default_rng(0).normal(size=(sum(sizes), 65)).astype(np.float32)
    padded = np.pad(llds, ((2, 2), (0, 0)), "edge")
    expected = (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10
    deltas = Deltas()
    blocks = [deltas.push(block) for block in np.split(llds, np.cumsum(sizes)[:-1])]
    found = np.concatenate([*blocks, deltas.push(llds[:0], last=True)])
    np.testing.assert_allclose(found, np.hstack([llds, expected]), atol=1e-6)
