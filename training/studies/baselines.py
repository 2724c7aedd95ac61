"""The ComParE 2019 paper's Table 2: every variant of every system, and their fusion."""

from collections.abc import Sequence

from monitor.outputs.page import Page
from training.fitting.experiment import Fit
from training.fitting.metrics import HEADLINE
from training.kinds.trainers import fit_variants
from training.reports.figures import add_outcome
from training.studies.results import PARTS, Cell, Pool, Table


def study_baselines(pool: Pool, page: Page, beside: Pool | None) -> list[Table]:
    experiment = pool.experiment
    task = experiment.recipe.task
    metric = HEADLINE[task]
    fits = [fit_variants(experiment, split) for split in pool.splits]
    chosen = [experiment.choose(own, split) for own, split in zip(fits, pool.splits, strict=True)]

    def row(source: Pool, system: str, setting: str, fused: Sequence[Sequence[Fit]]) -> dict[str, Cell]:
        costs = sorted({own[0].cost for own in fused}) if len(fused[0]) == 1 else []
        scores = {f"{metric} {p}": source.estimate([source.outputs(fused, p)], p, metric) for p in PARTS}
        return {"system": system, "setting": setting, "C": " ".join(f"{cost:g}" for cost in costs), **scores}

    table = Table("table2", "Table 2. The ComParE 2019 baselines")
    for variants in zip(*fits, strict=True):
        picked = sum(fit in own for fit, own in zip(variants, chosen, strict=True))
        mark = "" if not picked else " (chosen)" if picked == len(fits) else f" (chosen in {picked} folds)"
        table.rows.append(row(pool, variants[0].kind, variants[0].setting + mark, [[fit] for fit in variants]))
    if len(chosen[0]) > 1:
        table.rows.append(row(pool, "fusion", "majority vote" if task == "classification" else "mean", chosen))
    if beside:
        other = beside.experiment
        best = [other.choose(fit_variants(other, split), split) for split in beside.splits]
        table.rows.append(row(beside, other.recipe.name, best[0][0].setting, best))

    shown = {own[0].kind: [[fit] for fit in own] for own in zip(*chosen, strict=True)}
    for name, fused in (*shown.items(), *([("fusion", chosen)] if len(shown) > 1 else [])):
        page.heading(f"{name}, on devel")
        add_outcome(page, task, experiment.corpus.classes, pool.labels("devel"), pool.outputs(fused, "devel"))
    return [table]
