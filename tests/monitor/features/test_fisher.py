import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.mixture import GaussianMixture

from monitor.features.fisher import FisherFeatures, FisherSettings, Mixtures, moments_of
from monitor.frontend.settings import SPEECH_FRONT_END
from training.features.mixtures import learn_mixtures

RNG = np.random.default_rng(0)
FRAMES = RNG.standard_t(4, (600, 130)).astype(np.float32) * 3 + 1
MIXTURES = Mixtures(RNG.dirichlet([5] * 4, 2), RNG.normal(0, 0.3, (2, 4, 65)), RNG.uniform(0.8, 1.5, (2, 4, 65)))
FISHER = FisherFeatures(FisherSettings(SPEECH_FRONT_END, False), *np.full((2, 130), [[1], [3]], np.float32), MIXTURES)


def test_the_vector_is_the_textbooks():
    expected = []
    for x, shares, centres, variances in zip(
        np.hsplit(((FRAMES - 1) / 3).clip(-5, 5), 2), MIXTURES.shares, MIXTURES.centres, MIXTURES.variances, strict=True
    ):
        posteriors = special.softmax(
            np.log(shares) + stats.norm.logpdf(x[:, None], centres, variances**0.5).sum(2), axis=1
        )
        z = (x[:, None] - centres) / variances**0.5
        of_means, of_variances = ((posteriors[..., None] * one).mean(axis=0) for one in (z, (z**2 - 1) / 2**0.5))
        expected.append(np.hstack([of_means, of_variances]) / shares[:, None] ** 0.5)
    np.testing.assert_allclose(FISHER.describe(FRAMES), np.ravel(expected), atol=1e-4)


@given(st.lists(st.tuples(st.sampled_from(["push", "push", "evict", "retract"]), st.integers(1, 130)), max_size=25))
def test_a_windows_running_sums_are_those_of_what_it_holds(steps):
    window, held = FISHER.window(100), FRAMES[:0]
    for at, (action, count) in enumerate(steps):
        if action == "push":
            window.push(rows := FRAMES[17 * at :][:count])
            held = np.concatenate([held, rows])[-100:]
        else:
            getattr(window, action)(count := min(count, len(held)))
            held = held[count:] if action == "evict" else held[: len(held) - count]
        if len(held):
            np.testing.assert_allclose(window.vector(), FISHER.describe(held), atol=1e-3)


def test_the_mixture_fits_as_well_as_scikit_learns():
    centres, deviations = RNG.normal(0, 0.5, (5, 130)), RNG.uniform(0.3, 1, (5, 130))
    kind = RNG.integers(5, size=4000)
    frames = (centres[kind] + deviations[kind] * RNG.normal(size=(4000, 130))).astype(np.float32)
    ours = learn_mixtures(moments_of(frames, np.zeros(130, np.float32), np.ones(130, np.float32)), 8, 20, 0)
    densities = stats.norm.logpdf(frames[:, None, :65], ours.centres[0], ours.variances[0] ** 0.5).sum(axis=2)
    theirs = GaussianMixture(8, covariance_type="diag", random_state=0).fit(frames[:, :65]).score(frames[:, :65])
    assert special.logsumexp(densities + np.log(ours.shares[0]), axis=1).mean() > theirs - 0.05
