"""Predictions for labelled clips, seen pooled, within speakers and by visit."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from monitor.units import Floats, Ints
from training.corpus.corpus import Corpus
from training.fitting import metrics
from training.fitting.contrasts import centred
from training.scoring.alone import predictions_alone
from training.scoring.estimate import RESAMPLES, Estimate

POOLED, WITHIN, BY_VISIT = "pooled", "within_speaker", "by_visit"
_FEW_SPEAKERS = 10
_DIGITS = 9  # a value that is constant for a speaker must come out of the centring as exactly 0


@dataclass(frozen=True, eq=False)
class Scored:
    """(clips, outputs) for `rows`, which all have labels. Errors are given only `on_label_scale`."""

    corpus: Corpus
    rows: Ints
    outputs: Floats
    on_label_scale: bool = True
    resamples: int = RESAMPLES

    @property
    def metric_names(self) -> tuple[str, ...]:
        names = metrics.names_for(self.corpus.task, self.outputs)
        return (*names, *metrics.ERRORS) if self.corpus.task == "regression" and self.on_label_scale else names

    @cached_property
    def views(self) -> dict[str, tuple[Floats, Floats, NDArray[np.str_]]]:
        """Labels, outputs and speakers: as they are; less each speaker's means; and as the means of each visit."""
        corpus, outputs = self.corpus, self.outputs
        labels, speakers = corpus.labels[self.rows], corpus.speakers[self.rows]
        views = {POOLED: (labels, outputs, speakers)}
        if corpus.task != "regression" or not len(labels):
            return views
        views[WITHIN] = (centred(labels, speakers).round(_DIGITS), centred(outputs, speakers).round(_DIGITS), speakers)
        if (known := corpus.visits[self.rows] != "").any():
            pairs = np.stack([speakers[known], corpus.visits[self.rows][known]], axis=1)
            _, first, visit = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
            means = [
                np.bincount(visit.ravel(), one[known]) / np.bincount(visit.ravel()) for one in (labels, outputs[:, 0])
            ]
            views[BY_VISIT] = (means[0].round(_DIGITS), means[1].round(_DIGITS)[:, None], speakers[known][first])
        return views

    def estimate(self, metric: str, view: str = POOLED) -> Estimate:
        labels, outputs, speakers = self.views[view]
        values = metrics.values_for(metric, self.corpus.task, outputs)
        return Estimate(partial(metrics.weighted, metric, labels, values), speakers, self.resamples)

    def alone(self) -> dict[str, Scored]:
        """The same clips, predicted without the voice."""
        if self.corpus.task != "regression" or not len(self.rows):
            return {}
        found = predictions_alone(self.corpus, self.rows)
        return {name: replace(self, outputs=values[:, None]) for name, values in found.items()}

    def figures(self, view: str = POOLED) -> dict[str, Any]:
        return {name: self.estimate(name, view).value for name in self.metric_names}

    def summary(self) -> dict[str, Any]:
        """The pooled metrics and the other views, their `intervals` in the same layout, and the rivals `alone`."""
        return self._with_intervals(tuple(self.views)) | {
            "clips": len(self.rows),
            "alone": {name: rival._with_intervals(tuple(self.views)[:2]) for name, rival in self.alone().items()},
        }

    def caveats(self) -> list[str]:
        count = len(np.unique(self.corpus.speakers[self.rows]))
        if self.corpus.voices is not None:
            return [
                "The speakers were inferred from the voices, so figures within speakers are rough and intervals may be "
                "too narrow. A speaker column makes them exact."
            ]
        if count < 2:
            return ["Intervals are over clips, and say nothing of other speakers."]
        return [f"With only {count} speakers, the intervals are too narrow."] if count < _FEW_SPEAKERS else []

    def _with_intervals(self, views: tuple[str, ...]) -> dict[str, Any]:
        estimates = {view: {name: self.estimate(name, view) for name in self.metric_names} for view in views}
        values: dict[str, Any] = {
            view: {name: one.value for name, one in own.items()} for view, own in estimates.items()
        }
        limits: dict[str, Any] = {
            view: {name: one.interval for name, one in own.items()} for view, own in estimates.items()
        }
        return {**values.pop(POOLED), **values, "intervals": {**limits.pop(POOLED), **limits}}
