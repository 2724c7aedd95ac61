"""One linear model on one or more blocks: C chosen on devel, a refit, and predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monitor.model.model import Task, fuse
from monitor.units import Arrays, Floats, Ints
from training.features.block import Block
from training.fitting import metrics, svm
from training.fitting.contrasts import centred, plan_contrasts
from training.fitting.penalties import Grouping
from training.fitting.scaling import Scaling, fit_scaling
from training.fitting.splits import Split
from training.recipe import Augment, Labels, Regressor


@dataclass(frozen=True, eq=False)
class Problem:
    """What is to be learnt. `labels` and `grouping` cover the whole corpus."""

    task: Task
    class_count: int
    labels: Floats
    grouping: Grouping
    limits: tuple[float, float]
    whole_numbers: bool
    regressor: Regressor
    augment: Augment
    label_use: Labels

    def finish(self, outputs: Sequence[Floats], devel: Ints) -> Floats:
        """Systems' outputs as the papers score them: fused and, for regression, corrected and rounded."""
        fused = fuse(self.task, outputs)
        if self.task != "regression" or self.regressor.output == "raw" or not len(fused):
            return fused
        if self.regressor.output == "match" and len(devel):
            wanted = self.labels[devel]
            fused = (fused - fused.mean()) / (fused.std() or 1) * wanted.std() + wanted.mean()
        return (np.floor(fused + 0.5) if self.whole_numbers else fused).clip(*self.limits)

    def devel_score(self, outputs: Floats, devel: Ints) -> float:
        """The headline metric, with an undefined one ranked last."""
        labels, outputs = self.labels[devel], self.finish([outputs], devel)
        if self.label_use.within_speaker:
            labels, outputs = (centred(values, self.grouping.speakers[devel]) for values in (labels, outputs))
        found = metrics.measure(self.task, labels, outputs)
        return float(np.nan_to_num(found[metrics.HEADLINE[self.task]], nan=-1))


def fit_linear(blocks: Sequence[Block], problem: Problem, split: Split, pca: float) -> Arrays:
    """`weights` and `bias` on the blocks side by side, the chosen `cost`, the PCA's `components`, and
    the outputs for `devel` (fitted on train alone) and `test`."""
    costs = problem.regressor.costs
    weights, biases, components = _fit(blocks, problem, split.train, split.unlabelled, costs, pca)
    outputs = _predict(blocks, split.devel, weights, biases)
    best = int(np.argmax([problem.devel_score(one, split.devel) for one in outputs]))
    devel, cost, chosen = outputs[best], costs[best], best
    if problem.regressor.refit and len(split.devel):
        weights, biases, _ = _fit(blocks, problem, np.union1d(split.train, split.devel), split.unlabelled, [cost], pca)
        chosen = 0
    return {
        "weights": weights[chosen],
        "bias": biases[chosen],
        "cost": np.array(cost),
        "components": np.array(components),
        "devel": devel,
        "test": _predict(blocks, split.test, weights, biases)[chosen],
    }


def _fit(
    blocks: Sequence[Block], problem: Problem, rows: Ints, unlabelled: Ints, costs: Sequence[float], pca: float
) -> tuple[Floats, Floats, int]:
    """(costs, features, outputs) weights, (costs, outputs) biases, and the number of dimensions used."""
    settings, grouping = problem.regressor, problem.grouping[rows]
    contrasts = plan_contrasts(problem.labels[rows], grouping.speakers, grouping.origins, problem.label_use)
    scalings: list[Scaling] = []
    gram = np.zeros((len(contrasts.clips), len(contrasts.clips)))
    for block in blocks:
        scaled = block.load(every := np.concatenate([rows, unlabelled]))
        scalings.append(fit_scaling(scaled, settings.scaler, problem.augment, problem.grouping[every]))
        scaled = scalings[-1].apply(scaled[: len(rows)])
        design = contrasts.of(scaled)
        gram += design @ design.T
    components = sum(block.size for block in blocks)
    if pca:
        gram -= gram.mean(axis=0)
        gram -= gram.mean(axis=1, keepdims=True)
        axes, variances = svm.principal_axes(gram, pca)
        gram, components = (axes * variances) @ axes.T, len(variances)

    labels = contrasts.of(problem.labels[rows])
    solved = [
        svm.solve(gram, labels, cost, settings, problem.task, problem.class_count, contrasts.weights) for cost in costs
    ]
    duals, biases = np.stack([dual for dual, _ in solved]), np.stack([bias for _, bias in solved])
    if problem.task == "regression" and settings.output != "round" and settings.kind != "ridge":
        for dual, bias in zip(duals, biases, strict=True):
            _rescale(gram, labels, dual[:, 0], bias)
    del gram
    first = grouping.origins == grouping.origins.min()
    if contrasts.groups is not None:  # differences say nothing of the level, so the first corpus sets that
        biases = np.full_like(biases, problem.labels[rows][first].mean())
    if pca:
        duals = axes @ (axes.T @ duals)
    weights = []
    for block, scaling in zip(blocks, scalings, strict=True):
        if len(blocks) > 1:  # only one block at a time is in memory
            scaled = scaling.apply(block.load(rows))
        primal = contrasts.of(scaled).T @ duals.astype(np.float32)
        folded = [scaling.fold(one) for one in primal]
        biases = biases + np.stack([added for _, added in folded])
        if pca:  # PCA centres what the scaler may not have
            biases = biases - scaled.mean(axis=0) @ primal
        if contrasts.groups is not None:
            biases = biases - scaled[first].mean(axis=0) @ primal
        weights.append(np.stack([one for one, _ in folded]))
    return np.concatenate(weights, axis=1), biases, components


def _rescale(gram: Floats, labels: Floats, dual: Floats, bias: Floats) -> None:
    """Give an SVR's outputs the mean and deviation of its training labels, in place.

    At a small C the outputs hardly spread, and their spread and level change with the training set. Without
    this, a calibration measured before the refit would not fit after it, and folds could not be pooled.
    """
    fitted = gram @ dual
    # A new clip gets no help from its own coefficient, which at a small C can be most of the spread.
    spread = min(fitted.std(), (fitted - gram.diagonal() * dual).std())
    gain = labels.std() / spread if spread > 0 else 0.0
    dual *= gain
    bias[:] = labels.mean() - gain * fitted.mean()


def _predict(blocks: Sequence[Block], rows: Ints, weights: Floats, biases: Floats) -> Floats:
    """(costs, rows, outputs) for the clips themselves, not their copies."""
    outputs, start = np.repeat(biases[:, None], len(rows), axis=1), 0
    for block in blocks if len(rows) else ():
        outputs += block.load(rows)[:, 0] @ weights[:, start : start + block.size]
        start += block.size
    return outputs
