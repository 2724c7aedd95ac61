"""One linear model on one or more blocks: C chosen on devel, a refit, and predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monitor.model.model import Task, fuse
from monitor.units import Arrays, Floats, Ints, Mask
from training.features.block import Block, Values
from training.fitting import metrics, svm
from training.fitting.contrasts import centred, plan_contrasts
from training.fitting.normalisation import normalised, version_means
from training.fitting.penalties import Grouping
from training.fitting.scaling import Scaling, fit_scaling
from training.fitting.splits import Split
from training.settings import Augment, Labels, Regressor

_KEPT_CELLS = 2**26  # blocks up to this size, with their copies, stay in memory between the steps of a fit


@dataclass(frozen=True, eq=False)
class Problem:
    """What is to be learnt. The arrays cover the whole corpus.

    With `reference` clips, features are normalised by speaker. Only the `scored` clips count for any figure.
    """

    task: Task
    class_count: int
    labels: Floats
    grouping: Grouping
    limits: tuple[float, float]
    whole_numbers: bool
    regressor: Regressor
    augment: Augment
    label_use: Labels
    copied_clips: int = 0
    reference: Mask | None = None
    scored: Mask | None = None

    @property
    def stored_rows(self) -> int:
        """Of a loaded block: one for each clip, and one for each version of those with copies."""
        return len(self.labels) + self.copied_clips * (1 + self.augment.copies)

    def counts(self, rows: Ints) -> Mask:
        """Which of these clips are scored."""
        return ~np.isnan(self.labels[rows]) & (True if self.scored is None else self.scored[rows])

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
        outputs, devel = self.finish([outputs], devel)[self.counts(devel)], devel[self.counts(devel)]
        labels = self.labels[devel]
        if self.label_use.within_speaker:
            labels, outputs = (centred(values, self.grouping.speakers[devel]) for values in (labels, outputs))
        metric = metrics.HEADLINE[self.task]
        found = metrics.plain(metric, labels, metrics.values_for(metric, self.task, outputs))
        if self.task == "detection":  # of equal rankings, the one whose decisions are better
            found += 1e-6 * metrics.plain("uar", labels, metrics.values_for("uar", self.task, outputs))
        return round(float(np.nan_to_num(found, nan=-1)), 9)  # so that rounding breaks no tie


class _Loaded:
    """A block as a problem sees it. One that is `kept` is read from the disk only once."""

    def __init__(self, block: Block, problem: Problem, *, kept: bool) -> None:
        self.size, self._block, self._speakers = block.size, block, problem.grouping.speakers
        self._all = block.load(np.arange(len(self._speakers))) if kept else None
        self.means: Floats | None = None
        if problem.reference is not None:
            rows = np.flatnonzero(problem.reference)
            self.means = version_means(self.load(rows), self._speakers[rows], self._speakers.max() + 1)

    def load(self, rows: Ints) -> Values:
        values = self._block.load(rows) if self._all is None else self._all[rows]
        return values if self.means is None else normalised(values, self.means, self._speakers[rows])


def fit_linear(stored: Sequence[Block], problem: Problem, split: Split, pca: float) -> Arrays:
    """`weights` and `bias` on the blocks side by side, the chosen `cost`, the PCA's `components`, and
    the outputs for `devel` (fitted on train alone) and `test`. `levels` are what normalisation takes off each
    speaker's output. `scales` are, for `devel` and for `test`, the gain and the offset that give outputs the mean and
    spread of the labels."""
    costs, is_small = problem.regressor.costs, problem.stored_rows * sum(block.size for block in stored) <= _KEPT_CELLS
    blocks = [_Loaded(block, problem, kept=is_small) for block in stored]
    weights, biases, scales, components = _fit(blocks, problem, split.train, split.unlabelled, costs, pca)
    outputs = _predict(blocks, split.devel, weights, biases)
    best = int(np.argmax([problem.devel_score(one, split.devel) for one in outputs]))
    devel, cost, chosen, devel_scale = outputs[best], costs[best], best, scales[best]
    if problem.regressor.refit and len(split.devel):
        weights, biases, scales, _ = _fit(
            blocks, problem, np.union1d(split.train, split.devel), split.unlabelled, [cost], pca
        )
        chosen = 0
    means = [block.means[:, 0] for block in blocks if block.means is not None]
    return {
        "levels": np.hstack(means) @ weights[chosen][:, 0] if means else np.zeros(0),
        "weights": weights[chosen],
        "bias": biases[chosen],
        "scales": np.stack([devel_scale, scales[chosen]]),
        "cost": np.array(cost),
        "components": np.array(components),
        "devel": devel,
        "test": _predict(blocks, split.test, weights, biases)[chosen],
    }


def _fit(
    blocks: Sequence[_Loaded], problem: Problem, rows: Ints, unlabelled: Ints, costs: Sequence[float], pca: float
) -> tuple[Floats, Floats, Floats, int]:
    """(costs, features, outputs) weights, (costs, outputs) biases, (costs, 2) scales, and the dimensions used."""
    settings, grouping = problem.regressor, problem.grouping[rows]
    contrasts = plan_contrasts(problem.labels[rows], grouping.speakers, grouping.origins, problem.label_use)
    scalings: list[Scaling] = []
    gram = np.zeros((len(contrasts.clips), len(contrasts.clips)))
    for block in blocks:
        values = block.load(every := np.concatenate([rows, unlabelled]))
        scalings.append(fit_scaling(values, settings.scaler, problem.augment, problem.grouping[every]))
        scaled = scalings[-1].apply(values.means()[: len(rows)])
        del values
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
    scales = np.tile([1.0, 0.0], (len(costs), 1))
    for at, dual in enumerate(duals) if problem.task == "regression" else ():
        gain, level = _spread_to_labels(gram, labels, dual[:, 0])
        if settings.output != "round" and settings.kind != "ridge":
            duals[at], biases[at] = gain * dual, labels.mean() - gain * level
        elif gain:
            middle = problem.labels[rows].mean()
            scales[at] = gain, middle - gain * (level + biases[at, 0] if contrasts.groups is None else middle)
    del gram
    first = grouping.origins == grouping.origins.min()
    if contrasts.groups is not None:  # differences say nothing of the level, so the first corpus sets that
        biases = np.full_like(biases, problem.labels[rows][first].mean())
    if pca:
        duals = axes @ (axes.T @ duals)
    weights = []
    for block, scaling in zip(blocks, scalings, strict=True):
        if len(blocks) > 1:  # only one block at a time is in memory
            scaled = scaling.apply(block.load(rows).means())
        primal = contrasts.of(scaled).T @ duals.astype(np.float32)
        folded = [scaling.fold(one) for one in primal]
        biases = biases + np.stack([added for _, added in folded])
        if pca:  # PCA centres what the scaler may not have
            biases = biases - scaled.mean(axis=0) @ primal
        if contrasts.groups is not None:
            biases = biases - scaled[first].mean(axis=0) @ primal
        weights.append(np.stack([one for one, _ in folded]))
    return np.concatenate(weights, axis=1), biases, scales, components


def _spread_to_labels(gram: Floats, labels: Floats, dual: Floats) -> tuple[float, float]:
    """The gain that gives a regression's outputs the deviation of its training labels, and their mean without a bias.

    At a small C the outputs hardly spread, and their spread and level change with C and with the training set.
    Without this, a calibration measured on folds would not fit the model, and folds could not be pooled.
    """
    fitted = gram @ dual
    # A new clip gets no help from its own coefficient, which at a small C can be most of the spread.
    spread = min(fitted.std(), (fitted - gram.diagonal() * dual).std())
    return float(labels.std() / spread) if spread > 0 else 0.0, float(fitted.mean())


def _predict(blocks: Sequence[_Loaded], rows: Ints, weights: Floats, biases: Floats) -> Floats:
    """(costs, rows, outputs) for the clips themselves, not their copies."""
    outputs, start = np.repeat(biases[:, None], len(rows), axis=1), 0
    for block in blocks if len(rows) else ():
        outputs += block.load(rows).own @ weights[:, start : start + block.size]
        start += block.size
    return outputs
