"""From a recipe and a corpus to a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from monitor.model.model import Card, Model, System, fuse
from monitor.units import Floats, Ints
from training.corpus.corpus import Corpus, load_corpus, speaker_digest
from training.corpus.labels import Target
from training.corpus.rows import Columns
from training.fitting import metrics
from training.fitting.claims import Claims, Predictions, make_claims
from training.fitting.experiment import Experiment, Fit
from training.fitting.splits import Plan, Split
from training.kinds.trainers import check_needs, fit_variants
from training.scoring.scored import Scored
from training.settings import Recipe
from training.work.workers import Workers


@dataclass(frozen=True, eq=False)
class Trained:
    """`outputs` are the model's for `rows`, the clips that it was not fitted to. `held_out` are rows and outputs from
    the `folds`, each of which is paired with its model, calibrated like the whole.

    `corpus` has any speakers that were inferred. `notes` say what limits the figures.
    """

    model: Model
    rows: Ints
    outputs: Floats
    folds: list[tuple[Split, Model]]
    held_out: tuple[Ints, Floats]
    corpus: Corpus
    plan: Plan
    notes: list[str]
    claims: Claims

    def predictions(self, recipe: Recipe, *, on_request: bool) -> tuple[Ints, Floats, Ints]:
        """Rows, their outputs, and the clips to list: the test and unlabelled ones, with or without speech.

        `on_request`, a cross-validation lists every clip, and a corpus with none of those lists its held-out ones.
        """
        corpus, (rows, outputs) = self.corpus, self.held_out
        if on_request and not self.plan.on_partitions:
            return np.append(self.rows, rows), np.vstack([self.outputs, outputs]), np.arange(len(corpus.clips))
        unfitted = np.isnan(corpus.labels) | ((corpus.partitions == "test") & (recipe.split.by == "partitions"))
        wanted = np.union1d(np.flatnonzero(unfitted), self.rows)
        return (rows, outputs, rows) if on_request and not len(wanted) else (self.rows, self.outputs, wanted)


def corpus_for(
    recipe: Recipe,
    path: Path | Sequence[Path],
    workers: Workers,
    columns: Columns = Columns(),
    features: Path | None = None,
) -> Corpus:
    """The corpus at one or more paths, with its labels read as the recipe needs them, and any table of `features`."""
    check_needs(recipe)
    return load_corpus(path, workers, Target(recipe.task, recipe.named_scale, str(recipe.positive)), columns, features)


def train(recipe: Recipe, corpus: Corpus, workers: Workers) -> Trained:
    """Choose, fit and calibrate. The same recipe and data give the same model, whatever the workers."""
    experiment = Experiment(recipe, corpus, workers)
    corpus, plan = experiment.corpus, experiment.plan()
    final = plan.final
    chosen = experiment.choose(fit_variants(experiment, final), final)
    folds = []
    for number, split in enumerate(plan.folds, 1):
        fits = experiment.choose(fit_variants(experiment, split, f"Fold {number} of {len(plan.folds)}: "), split)
        if recipe.chooses or not recipe.labels.within_speaker:  # otherwise they have one scale, and no level
            fits = [fit.like(own.scales[1]) for fit, own in zip(fits, chosen, strict=True)]
        folds.append((split, fits))
    devel = Predictions.joined([(final.devel, [fit.devel for fit in chosen])])
    test = Predictions.joined([(final.test, [fit.test for fit in chosen])])
    held_out = (
        Predictions.joined([(split.test, [fit.test for fit in fits]) for split, fits in folds]) if folds else devel
    )
    origins = corpus.origins[held_out.rows]
    first, *others = (held_out[origins == origin] for origin in np.unique(origins))  # the first sets the claims

    fitted = np.union1d(final.train, final.devel) if recipe.regressor.refit else final.train
    claims = make_claims(experiment, plan, first, chosen, fitted)
    measured: dict[str, Any] = {
        "method": plan.method,
        "held_out": _figures(experiment, claims, first, first.rows),
        "chosen": [{"system": fit.kind, "setting": fit.setting, "c": fit.cost} for fit in chosen],
    }
    if others:
        measured["other_corpora"] = [_figures(experiment, claims, own, first.rows) for own in others]
    if plan.on_partitions and folds:
        measured["devel"] = _figures(experiment, claims, devel, devel.rows)
    if experiment.problem.counts(test.rows).any():
        reference = devel.rows if plan.on_partitions else first.rows
        measured["test"] = _figures(experiment, claims, test, reference, with_coverage=True)
    has_ids = corpus.voices is None
    card = Card(
        name=recipe.name,
        scale=corpus.scale,
        task=recipe.task,
        classes=corpus.classes,
        metrics=measured,
        recipe=msgspec.to_builtins(recipe),
        fitted_clips=tuple(sorted(corpus.clips[row].short_digest for row in fitted)),
        fitted_speakers=tuple(sorted({speaker_digest(name) for name in corpus.speakers[fitted] if name and has_ids})),
        range=claims.range,
        band=claims.band,
        held_out=claims.held_out,
        normalised=claims.normalised,
    )

    def model(fits: list[Fit]) -> Model:
        slope, people = claims.slope, np.unique(experiment.grouping.speakers[fitted])
        levels = [fit.levels[people].mean() if len(fit.levels) else 0.0 for fit in fits]
        systems = (
            System(
                fit.system.features, slope * fit.system.weights, slope * (fit.system.bias - level) + claims.intercept
            )
            for fit, level in zip(fits, levels, strict=True)
        )
        return Model(card, tuple(systems))

    def calibrated(predictions: Predictions) -> Floats:
        return claims.apply(fuse(recipe.task, predictions.outputs))

    shown = test if "test" in measured else first
    notes = Scored(corpus, shown.rows, calibrated(shown)).caveats()
    models = [(split, model(fits)) for split, fits in folds]
    return Trained(
        model(chosen),
        test.rows,
        calibrated(test),
        models,
        (held_out.rows, calibrated(held_out)),
        corpus,
        plan,
        notes,
        claims,
    )


def _figures(
    experiment: Experiment, claims: Claims, predictions: Predictions, devel: Ints, *, with_coverage: bool = False
) -> dict[str, Any]:
    recipe, corpus = experiment.recipe, experiment.corpus
    own = predictions[experiment.problem.counts(predictions.rows)]
    outputs, labels = claims.apply(fuse(recipe.task, own.outputs)), corpus.labels[own.rows]
    on_label_scale = not corpus.scale.traits.is_relative
    found = Scored(corpus, own.rows, outputs, on_label_scale, recipe.study.resamples).summary()
    if recipe.task == "regression" and recipe.regressor.output != "raw":
        found["rounded"] = metrics.measure(recipe.task, labels, experiment.problem.finish(own.outputs, devel))
    if recipe.task == "regression" and with_coverage and on_label_scale:
        band = (claims.normalised or claims).band
        found["coverage"] = metrics.coverage(band, labels, outputs[:, 0], experiment.seconds[own.rows])
    return found
