"""Systems side by side: their figures on held-out clips, their cost, and their differences in pairs."""

import time
from collections.abc import Mapping
from itertools import combinations

import numpy as np

from monitor.features.table import TableFeatures
from monitor.units import Floats, Ints
from training.fitting.metrics import HEADLINE
from training.reports.summary import VIEW_NAMES, figure_text
from training.scoring.estimate import Estimate
from training.scoring.scored import POOLED, Scored
from training.studies.pool import PARTS, Fused, Pool
from training.studies.table import Cell, Table

_TIMED_SECONDS = 30  # of audio
_NOTE = "Predictions are calibrated on devel and not rounded. CPU is for the features of clips, one at a time."

type Systems = Mapping[str, tuple[Pool, Fused]]


def compare(systems: Systems) -> list[Table]:
    """On test or, where that has no labels, on devel."""
    first = next(iter(systems.values()))[0]
    part = "test" if first.experiment.problem.counts(first.rows["test"]).any() else "devel"
    metric = HEADLINE[first.experiment.recipe.task]
    each = {name: pool.scored(pool.calibrated(fits, part), part) for name, (pool, fits) in systems.items()}
    scored = _on_shared_clips(each)
    example = next(iter(scored.values()))
    headlines = {name: _headlines(own, metric) for name, own in scored.items()}
    caveats = " ".join([*example.caveats(), "" if part == "test" else "Devel also chose the settings."]).strip()

    table = Table("systems", f"Each system as devel chose it, on {part}", note=f"{_NOTE} {caveats}".strip())
    rivals = {f"{name.replace('_', ' ')} alone": own for name, own in example.alone().items()}
    for name, own in (scored | rivals).items():
        errors = {other: own.estimate(other) for other in own.metric_names if other not in (metric, "pearson", "rmse")}
        cost = figure_text(_cost(*systems[name]), 1).strip("-") if name in systems else ""
        table.rows.append(
            {"system": name, **(headlines.get(name) or _headlines(own, metric)), **errors, "cpu ms/s": cost}
        )

    pairs = Table("pairs", f"Differences in pairs, on {part}", note="The same speakers are drawn for both of a pair.")
    for better, worse in combinations(sorted(scored, key=lambda name: -headlines[name][metric].rank), 2):
        differences = {name: headlines[better][name] - headlines[worse][name] for name in headlines[better]}
        row: dict[str, Cell] = {"pair": f"{better} over {worse}", **differences}
        pairs.rows.append(row)
    return [table, pairs] if pairs.rows else [table]


def held_out_predictions(systems: Systems) -> dict[str, dict[str, tuple[Ints, Floats]]]:
    """By part and system. In a cross-validation every clip is in test, so devel is left out."""
    parts = PARTS if len(next(iter(systems.values()))[0].splits) == 1 else PARTS[1:]
    return {
        part: {name: (pool.rows[part], pool.calibrated(fits, part)) for name, (pool, fits) in systems.items()}
        for part in parts
    }


def _headlines(scored: Scored, metric: str) -> dict[str, Estimate]:
    return {metric if view == POOLED else VIEW_NAMES[view]: scored.estimate(metric, view) for view in scored.views}


def _on_shared_clips(each: dict[str, Scored]) -> dict[str, Scored]:
    """A gated system has fewer clips than one without a gate."""
    shared = set.intersection(*(set(own.rows.tolist()) for own in each.values()))
    found = {}
    for name, own in each.items():
        places = np.array([at for at in np.argsort(own.rows) if own.rows[at] in shared], int)
        found[name] = Scored(own.corpus, own.rows[places], own.outputs[places], True, own.resamples)
    return found


def _cost(pool: Pool, fits: Fused) -> float:
    """Milliseconds of CPU for each second of audio, from the samples of one clip to its features."""
    kinds, clips = [fit.system.features for fit in fits[0]], pool.experiment.corpus.clips
    if any(isinstance(features, TableFeatures) for features in kinds):
        return np.nan
    rate, seconds, spent = kinds[0].sample_rate, 0.0, 0.0
    for number, at in enumerate(np.random.default_rng(0).permutation(len(clips))):
        samples, start = clips[at].read(rate)[: _TIMED_SECONDS * rate], time.process_time()
        for features in kinds:
            features.of_clip(samples)
        if number:  # the first loads and compiles
            seconds, spent = seconds + len(samples) / rate, spent + time.process_time() - start
        if seconds >= _TIMED_SECONDS:
            break
    return 1000 * spent / seconds
