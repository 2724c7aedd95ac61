"""The figures that reports share."""

from collections.abc import Mapping, Sequence

import numpy as np

from monitor.model.model import Task
from monitor.outputs.page import BLUE, RED, Page, figure
from monitor.outputs.text import printable
from monitor.units import Floats, Ints
from training.fitting import metrics

_MAX_ANNOTATED_CLASSES = 15


def add_outcome(
    page: Page, task: Task, classes: Sequence[str], labels: Floats, outputs: Floats, *, on_label_scale: bool = True
) -> None:
    """Predictions against labels. Ratings in whole steps get a confusion matrix too, as in the challenge's Figure 1."""
    known = ~np.isnan(labels)
    labels, outputs = labels[known], outputs[known]
    if not len(labels):
        return
    if task != "regression":
        _add_confusion(page, classes, labels, metrics.decisions(task, outputs))
        return
    with figure(6, 4.6) as drawing:
        axes, values = drawing.subplots(), np.unique(labels)
        jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(labels)) * np.diff(values).min(initial=1)
        axes.plot(labels + jitter, outputs[:, 0], ".", color=BLUE, alpha=0.4, rasterized=len(labels) > 2000)
        if len(values) < len(labels) / 4:
            axes.plot(values, [outputs[labels == value].mean() for value in values], "o-", color=RED, label="mean")
            axes.legend(frameon=False)
        axes.set(xlabel="label", ylabel="prediction")
        page.add(drawing)
    rounded = np.floor(outputs[:, 0] + 0.5).astype(int)
    lowest, highest = min(int(values[0]), rounded.min()), max(int(values[-1]), rounded.max())
    if on_label_scale and not (labels % 1).any() and highest - lowest < _MAX_ANNOTATED_CLASSES:
        _add_confusion(page, [str(step) for step in range(lowest, highest + 1)], labels - lowest, rounded - lowest)


def _add_confusion(page: Page, classes: Sequence[str], labels: Floats, decided: Ints) -> None:
    counts = metrics.confusion(labels, decided, len(classes))
    shares, names = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), [printable(name) for name in classes]
    with figure(6, 4.6) as drawing:
        axes = drawing.subplots()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts) if len(classes) <= _MAX_ANNOTATED_CLASSES else ():
            axes.text(
                column,
                row,
                str(count),
                ha="center",
                va="center",
                color="white" if shares[row, column] > 0.5 else "black",
            )
        is_long = max(map(len, names)) > 2
        axes.set_xticks(range(len(names)), names, rotation=30 if is_long else 0, ha="right" if is_long else "center")
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel="predicted", ylabel="true")
        page.add(drawing)


def add_curves(
    page: Page, sizes: Sequence[int], panels: Mapping[str, Mapping[str, Sequence[float]]], unit: str
) -> None:
    """Named curves over codebook size, in panels side by side."""
    with figure(height=3.6) as drawing:
        row = drawing.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (title, curves) in zip(row, panels.items(), strict=True):
            for (name, values), marker in zip(curves.items(), "ov^sDPX", strict=False):
                axes.plot(sizes, values, marker=marker, markersize=4, label=name)
            axes.set(title=title, xscale="log", xlabel="words in each codebook")
            axes.set_xticks(sizes, [str(size) for size in sizes], fontsize=8)
            axes.minorticks_off()
        row[0].set_ylabel(unit)
        drawing.legend(*row[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
        page.add(drawing)
