"""From a recipe and a corpus to a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from monitor.model.model import Card, Model, System, fuse
from monitor.model.scales import POINTS_PER_STEP
from monitor.units import FRAME_RATE, Floats, Ints
from training.corpus.corpus import Corpus, load_corpus
from training.corpus.labels import Target
from training.corpus.rows import Columns
from training.fitting import calibration, metrics
from training.fitting.contrasts import centred
from training.fitting.experiment import Experiment, Fit
from training.fitting.splits import Split
from training.kinds.trainers import fit_variants
from training.recipe import Recipe
from training.work.workers import Workers


@dataclass(frozen=True, eq=False)
class Trained:
    """`outputs` are the model's for `rows`, the clips that it was not fitted to.

    `folds` pair each fold of a cross-validation with its model, calibrated like the whole.
    """

    model: Model
    rows: Ints
    outputs: Floats
    folds: list[tuple[Split, Model]]
    held_out: calibration.HeldOutClips


def corpus_for(recipe: Recipe, path: Path | Sequence[Path], workers: Workers, columns: Columns = Columns()) -> Corpus:
    """The corpus at one or more paths, with its labels read as the recipe needs them."""
    return load_corpus(path, workers, Target(recipe.task, recipe.named_scale, str(recipe.positive)), columns)


def train(recipe: Recipe, corpus: Corpus, workers: Workers) -> Trained:
    """Choose, fit and calibrate. The same recipe and data give the same model, whatever the workers."""
    experiment = Experiment(recipe, corpus, workers)
    plan, problem = experiment.plan(), experiment.problem
    folds = [
        (split, experiment.choose(fit_variants(experiment, split, f"Fold {number} of {len(plan.folds)}: "), split))
        for number, split in enumerate(plan.folds, 1)
    ]
    final = plan.final
    chosen = experiment.choose(fit_variants(experiment, final), final)

    if folds:
        rows = np.concatenate([split.test for split, _ in folds])
        held = [np.concatenate([fits[at].test for _, fits in folds]) for at in range(len(chosen))]
    else:
        rows, held = final.devel, [fit.devel for fit in chosen]
    every, all_held, first = rows, held, corpus.origins[rows] == corpus.origins[rows].min()
    rows, held = rows[first], [outputs[first] for outputs in held]  # the first corpus sets the scale and the claims
    reference = rows

    def scores(some: Ints, outputs: Sequence[Floats]) -> dict[str, Any]:
        labels = corpus.labels[some]
        found: dict[str, Any] = metrics.measure(recipe.task, labels, fuse(recipe.task, outputs))
        if recipe.task == "regression" and recipe.regressor.output != "raw":
            found["rounded"] = metrics.measure(recipe.task, labels, problem.finish(outputs, reference))
        if recipe.labels.within_speaker:
            known = ~np.isnan(labels)
            pair = (
                centred(x[known], problem.grouping.speakers[some[known]]) for x in (labels, fuse(recipe.task, outputs))
            )
            found["within_speaker"] = metrics.measure(recipe.task, *pair)
        return found | {"clips": int((~np.isnan(labels)).sum())}

    measured: dict[str, Any] = {
        "method": plan.method,
        "held_out": scores(rows, held),
        "chosen": [{"system": fit.kind, "setting": fit.setting, "c": fit.cost} for fit in chosen],
    }
    if others := [corpus.origins[every] == origin for origin in np.unique(corpus.origins[every][~first])]:
        measured["other_corpora"] = [scores(every[own], [outputs[own] for outputs in all_held]) for own in others]
    tested = [fit.test for fit in chosen]
    if not np.isnan(corpus.labels[final.test]).all():
        measured["test"] = scores(final.test, tested)
    fitted = np.union1d(final.train, final.devel) if recipe.regressor.refit else final.train
    card = Card(
        name=recipe.name,
        scale=corpus.scale,
        task=recipe.task,
        classes=corpus.classes,
        metrics=measured,
        recipe=msgspec.to_builtins(recipe),
        fitted_clips=tuple(sorted(corpus.clips[row].short_digest for row in fitted)),
    )

    voice = recipe.voice if corpus.scale.traits.is_relative else None
    clips = calibration.HeldOutClips(
        fuse(recipe.task, held)[:, 0],
        (corpus.labels[rows] - 1) * POINTS_PER_STEP if voice else corpus.labels[rows],
        corpus.speakers[rows],
        experiment.frames.lengths[rows, 0] / FRAME_RATE if experiment.uses_frames else np.ones(len(rows)),
    )
    slope, intercept, outputs = 1.0, 0.0, fuse(recipe.task, tested)
    if recipe.task == "regression":
        slope, intercept = calibration.calibrate(clips, voice, within_speaker=recipe.labels.within_speaker)
        limits = corpus.scale.traits.limits or problem.limits
        band = calibration.measure_band(clips, slope * clips.raw + intercept, voice)
        card = msgspec.structs.replace(card, range=limits, band=band, held_out=calibration.held_out_error(clips))
        outputs = (slope * outputs + intercept).clip(*limits)

    def model(fits: list[Fit]) -> Model:
        systems = (fit.system for fit in fits)
        return Model(card, tuple(System(s.features, slope * s.weights, slope * s.bias + intercept) for s in systems))

    return Trained(model(chosen), final.test, outputs, [(split, model(fits)) for split, fits in folds], clips)
