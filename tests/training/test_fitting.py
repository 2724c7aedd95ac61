import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVR, LinearSVC, LinearSVR

from monitor.model.model import fuse
from training.features.block import Block, Values, piece_of
from training.fitting import linear, metrics
from training.fitting.linear import Problem, fit_linear
from training.fitting.penalties import Grouping
from training.fitting.scaling import fit_scaling
from training.fitting.splits import Split
from training.settings import Augment, Labels, Regressor
from training.work.cache import Entry

RNG = np.random.default_rng(0)
VALUES = (RNG.normal(size=(90, 8)) @ RNG.normal(size=(8, 24)) + RNG.normal(0, 0.4, (90, 24)) + 3).astype(np.float32)
LABELS = VALUES[:, 0] + RNG.normal(size=90)
PENALTIES = Augment(copies=2, clip_penalty=1, speaker_penalty=5)
SPLIT = Split(np.arange(40), np.arange(40), np.arange(40, 70), np.arange(70, 90), np.arange(0))


def grouping(groups):
    return Grouping(0 * groups, groups, groups, 0 * groups - 1, groups < 0)


def fitted(tmp_path, labels, task="regression", pca=0.0, **settings):
    """Test outputs, from the folded weights, of two blocks side by side."""
    blocks = [Block((Entry(tmp_path / f"{at}.npz"),), 12) for at in range(2)]
    for block, values in zip(blocks, np.hsplit(VALUES, 2), strict=True):
        block.pieces[0].write(piece_of(values))
    regressor = Regressor(**{"output": "round"} | settings)
    problem = Problem(task, 3, labels, grouping(np.zeros(90, int)), (-99, 99), False, regressor, Augment(), Labels())
    found = fit_linear(blocks, problem, SPLIT, pca)
    np.testing.assert_allclose(found["test"], VALUES[70:] @ found["weights"] + found["bias"], atol=1e-5)
    return found["test"]


@pytest.mark.parametrize("pca", [0.0, 0.95, 0.99])
@pytest.mark.parametrize("scaler", ["standard", "minmax"])
def test_folded_weights_agree_with_scikit_learns_pipeline(tmp_path, pca, scaler):
    steps = [
        StandardScaler() if scaler == "standard" else MinMaxScaler(),
        *[PCA(pca)] * bool(pca),
        SVR(kernel="linear", C=0.02),
    ]
    expected = make_pipeline(*steps).fit(VALUES[:70], LABELS[:70]).predict(VALUES[70:])
    np.testing.assert_allclose(fitted(tmp_path, LABELS, pca=pca, c=0.02, scaler=scaler)[:, 0], expected, atol=5e-3)
    rescaled = fitted(tmp_path, LABELS, pca=pca, c=0.02, scaler=scaler, output="raw")
    assert metrics.pearson(rescaled[:, 0], expected) > 0.9999


@pytest.mark.parametrize(("cells", "is_kept"), [(24 * (90 + 30 * 3), True), (24 * 90, False)])
def test_copies_count_against_the_memory_that_a_fit_keeps(tmp_path, monkeypatch, cells, is_kept):
    block, reads, read = Block((Entry(tmp_path / "piece.npz"),), 24), [], Entry.read
    versions = [3] * 30 + [1] * 60
    block.pieces[0].write(piece_of(VALUES.repeat(versions, axis=0), versions))
    settings = (-99, 99), False, Regressor(), PENALTIES, Labels()
    problem = Problem("regression", 0, LABELS, grouping(np.zeros(90, int)), *settings, copied_clips=30)
    monkeypatch.setattr(linear, "_KEPT_CELLS", cells)
    monkeypatch.setattr(Entry, "read", lambda entry: reads.append(entry) or read(entry))
    fit_linear([block], problem, SPLIT, 0.0)
    assert (len(reads) == 1) == is_kept


def test_a_tiny_c_still_gives_outputs_on_the_labels_scale(tmp_path):
    assert metrics.plain("rmse", LABELS[70:], fitted(tmp_path, LABELS, c=1e-6, output="raw")[:, 0]) < 0.9 * LABELS.std()


def test_the_liblinear_kind_agrees_with_linear_svr(tmp_path):
    machine = LinearSVR(C=0.1, max_iter=10**5, random_state=0)
    expected = make_pipeline(MinMaxScaler(), machine).fit(VALUES[:40], LABELS[:40]).predict(VALUES[70:])
    found = fitted(tmp_path, LABELS, kind="liblinear", scaler="minmax", c=0.1, epsilon=0, refit=False)
    np.testing.assert_allclose(found[:, 0], expected, atol=5e-3)


@pytest.mark.parametrize("upsample", [False, True])
def test_and_with_linear_svc_on_repeated_clips(tmp_path, upsample):
    classes = np.digitize(LABELS, np.quantile(LABELS, [0.15, 0.4]))
    counts = np.bincount(classes[:70])
    rows = np.repeat(np.arange(70), np.round(counts.max() / counts).astype(int)[classes[:70]] if upsample else 1)
    pipeline = make_pipeline(MinMaxScaler(), LinearSVC(C=0.1, tol=1e-6)).fit(VALUES[rows], classes[rows])
    found = fitted(
        tmp_path, classes * 1.0, "classification", kind="liblinear", scaler="minmax", c=0.1, upsample=upsample
    )
    np.testing.assert_allclose(found, pipeline.decision_function(VALUES[70:]), atol=5e-3)


def test_shrinkage_folds_into_the_weights():
    values = Values(VALUES[::3], np.ones(30, bool), VALUES.reshape(30, 3, 24))
    scaling = fit_scaling(values, "standard", PENALTIES, grouping(np.arange(30) % 4))
    weights = VALUES[0][:, None]
    folded, bias = scaling.fold(weights)
    np.testing.assert_allclose(VALUES @ folded + bias, scaling.apply(VALUES) @ weights, atol=1e-3)


def test_clips_without_copies_do_not_weaken_the_penalties():
    versions, groups = VALUES[:60].reshape(20, 3, 24), np.arange(50) % 4
    alone = Values(versions[:, 0], np.ones(20, bool), versions)
    among_others = Values(np.concatenate([alone.own, VALUES[60:]]), np.arange(50) < 20, versions)
    expected = fit_scaling(alone, "standard", PENALTIES, grouping(groups[:20])).shrink
    assert np.array_equal(fit_scaling(among_others, "standard", PENALTIES, grouping(groups)).shrink, expected)


@given(st.integers(0, 999))
def test_weighted_metrics_are_scipys_and_scikit_learns_on_repeated_clips(seed):
    a, b, times = np.random.default_rng(seed).integers(4, size=(3, 60))
    x, y = np.repeat(a, times), np.repeat(b, times)
    expected = {
        "spearman": stats.spearmanr(x, y)[0],
        "pearson": stats.pearsonr(x, y)[0],
        "uar": reference.balanced_accuracy_score(x, y),
        "mae": reference.mean_absolute_error(x, y),
        "rmse": reference.root_mean_squared_error(x, y),
        "ccc": 2 * np.cov(x, y, bias=True)[0, 1] / (x.var() + y.var() + (x.mean() - y.mean()) ** 2),
    }
    assert {name: metrics.weighted(name, a, b, times[None] * 1.0)[0] for name in expected} == pytest.approx(expected)
    assert metrics.weighted("auc", a % 2, b, times[None] * 1.0)[0] == pytest.approx(reference.roc_auc_score(x % 2, y))


def test_classes_are_fused_by_majority():
    outputs = [np.array([[9.0, -9, -9]]), np.array([[-1, -0.9, -1]]), np.array([[-1, -0.9, -1]])]
    assert fuse("classification", outputs).argmax() == 1
