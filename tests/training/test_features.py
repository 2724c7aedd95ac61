import numpy as np
import pytest
from scipy.stats import chisquare
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from monitor.features.audeep import encode
from monitor.features.bags.quantiser import weigh
from tests.support import need, shared
from training.encoder import BagEncoder
from training.features.kmeans import learn_codebook
from training.features.openxbow import read_codebook, write_codebook
from training.recipe import load_recipe


def test_seeding_follows_the_distribution_of_k_means_plus_plus():
    points = np.array([[0.0], [1], [3], [7], [8]])
    apart, expected = (points - points.T) ** 2, np.zeros(5)

    def descend(chosen, chance):
        if len(chosen) == 4:
            expected[list({0, 1, 2, 3, 4} - set(chosen))] += chance
            return
        weights = apart[chosen].min(axis=0) if chosen else np.ones(5)
        for point in np.flatnonzero(weights):
            descend([*chosen, point], chance * weights[point] / weights.sum())

    descend([], 1.0)
    rng = np.random.default_rng(0)
    left_out = [19 - learn_codebook(points, 4, method="random++", iterations=0, rng=rng).sum() for _ in range(1500)]
    assert chisquare([left_out.count(point) for point in points[:, 0]], 1500 * expected).pvalue > 0.001


def test_iterations_are_lloyds():
    points = np.random.default_rng(0).normal(size=(900, 6)).astype(np.float32)
    start, end = (
        learn_codebook(points, 12, method="kmeans++", iterations=n, rng=np.random.default_rng(1)) for n in (0, 4)
    )
    np.testing.assert_allclose(end, KMeans(12, init=start, max_iter=4, tol=0).fit(points).cluster_centers_, atol=1e-4)


@pytest.mark.parametrize(("book", "bags"), [("a5", "a5_counts"), ("a5", "a5_norm1"), ("a10_log", "a10_log")])
def test_bags_equal_openxbows(tmp_path, book, bags):
    write_codebook(read_codebook(shared(f"openxbow/codebook_{book}.txt")), tmp_path / "again.txt")
    words = read_codebook(tmp_path / "again.txt")
    quantiser, weighting = words.quantiser, words.weighting
    llds = np.loadtxt(shared("openxbow/llds.csv"), str, delimiter=";", skiprows=1)
    for name, *expected in np.loadtxt(shared(f"openxbow/bags_{bags}.csv"), str, delimiter=";"):
        frames = llds[llds[:, 0] == name, 2:].astype(np.float32)
        counts = quantiser.count(quantiser.words(frames))
        found = weigh(counts, len(frames), "frames") * len(counts) if "norm" in bags else weigh(counts, 0, weighting)
        np.testing.assert_allclose(found, np.array(expected, float), rtol=1e-5)


def test_the_encoder_works_in_a_grid_search(table):
    paths = sorted(table.parent.glob("s[0-2]_*.wav"))
    search = GridSearchCV(make_pipeline(BagEncoder(), Ridge(0.01)), {"bagencoder__size": [5, 48]}, cv=KFold(3))
    search.fit(paths, [int(path.stem[-1]) for path in paths])
    assert search.best_params_ == {"bagencoder__size": 48} and search.best_score_ > 0.7


def test_the_autoencoder_learns_and_numpy_encodes_as_pytorch_does():
    from importlib.util import find_spec

    need(find_spec("torch"), "needs the audeep extra")
    import torch

    from training.features.autoencoder import Autoencoder, train_autoencoder

    settings = load_recipe(
        "compare19", ["audeep.units=12", "audeep.spectrogram.mel_bands=8", "audeep.batch_size=4"]
    ).audeep
    sequences = np.repeat(np.random.default_rng(0).uniform(-1, 0, (40, 1, 8)), 6, axis=1).astype(np.float32)
    errors = train_autoencoder(sequences[:30], sequences[30:], settings)[1]
    assert errors[-1] < 0.7 * errors[0]
    network = Autoencoder(settings)
    expected = network.represent(torch.from_numpy(sequences)).detach().numpy()
    np.testing.assert_allclose(encode(sequences, network.export()), expected, atol=1e-5)
