"""Linear support vector machines and ridge regression on a Gram matrix, which serves every C and gives PCA too."""

import numpy as np
from scipy import linalg

from monitor.jit import kernel
from monitor.model.model import Task
from monitor.units import Floats, Ints
from training.settings import Regressor

_TOLERANCE = 1e-4  # of the largest violation of optimality, in units of the targets
_MAX_EPOCHS = 1000  # as in scikit-learn's LinearSVR and LinearSVC


def solve(
    gram: Floats,
    labels: Floats,
    cost: float,
    settings: Regressor,
    task: Task,
    class_count: int,
    weights: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Dual coefficients (clips, outputs) and intercepts (outputs,). A regression's rows may have `weights`."""
    weights = np.ones(len(labels)) if weights is None else weights
    if settings.kind == "ridge":
        system = gram + np.diag(len(labels) / (cost * weights))
        both = np.stack([labels, np.ones(len(labels))], axis=1)
        of_labels, of_ones = linalg.solve(system, both, assume_a="pos", overwrite_a=True, check_finite=False).T
        intercept = of_labels.sum() / of_ones.sum()
        return (of_labels - intercept * of_ones)[:, None], np.array([intercept])
    if settings.kind == "libsvm":
        from sklearn.svm import SVR  # its import takes a second, and the other kind has no use for it

        machine = SVR(kernel="precomputed", C=cost, epsilon=settings.epsilon).fit(gram, labels, weights)
        dual = np.zeros((len(labels), 1))
        dual[machine.support_, 0] = machine.dual_coef_[0]
        return dual, machine.intercept_
    order = np.random.default_rng(0).permuted(np.tile(np.arange(len(labels)), (8, 1)), axis=1)
    limit, zeros = np.full(len(labels), np.inf), np.zeros(len(labels))
    if task == "regression":
        duals = [_descend(gram, labels, -cost * weights, cost * weights, zeros, settings.epsilon, order)]
    else:
        # Repeating a clip n times is the same as giving it n times the cost.
        counts = np.bincount(labels.astype(int))[labels.astype(int)]
        ridge = 1 / (2 * cost * (np.round(counts.max() / counts) if settings.upsample else zeros + 1))
        duals = []
        for one in range(class_count) if task == "classification" else [1]:
            signs = np.where(labels == one, 1.0, -1.0)
            bounds = np.where(signs > 0, 0, -limit), np.where(signs > 0, limit, 0)
            duals.append(_descend(gram, signs, *bounds, ridge, 0.0, order))
    dual = np.stack(duals, axis=1)
    return dual, dual.sum(axis=0)


@kernel
def _descend(
    gram: Floats, targets: Floats, lower: Floats, upper: Floats, ridge: Floats, epsilon: float, order: Ints
) -> Floats:
    """liblinear's dual problem by coordinate descent. As there, the intercept is a feature of ones."""
    dual, fitted = np.zeros(len(targets)), np.zeros(len(targets))
    for epoch in range(_MAX_EPOCHS):
        worst = 0.0
        for at in order[epoch % len(order)]:
            curvature = gram[at, at] + 1 + ridge[at]
            free = dual[at] - (fitted[at] + ridge[at] * dual[at] - targets[at]) / curvature
            shrunk = np.sign(free) * max(abs(free) - epsilon / curvature, 0.0)
            step = min(max(shrunk, lower[at]), upper[at]) - dual[at]
            if step != 0:
                dual[at] += step
                row = gram[at]
                for other in range(len(row)):
                    fitted[other] += step * (row[other] + 1)
                worst = max(worst, abs(step) * curvature)
        if worst < _TOLERANCE:
            break
    return dual


def principal_axes(gram: Floats, share: float) -> tuple[Floats, Floats]:
    """The fewest eigenvectors of a centred Gram matrix that keep `share` of the variance, and their values."""
    values, vectors = linalg.eigh(gram, overwrite_a=True, check_finite=False)
    values, vectors = values[::-1].clip(0), vectors[:, ::-1]
    kept = int(np.searchsorted(np.cumsum(values), share * values.sum(), side="right")) + 1
    return np.ascontiguousarray(vectors[:, :kept]), values[:kept]
