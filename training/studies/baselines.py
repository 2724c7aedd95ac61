"""The ComParE 2019 paper's Table 2: every variant of every system, and their fusion."""

from monitor.outputs.page import Page
from training.fitting.metrics import HEADLINE
from training.reports.figures import add_outcome
from training.studies.comparison import Systems
from training.studies.pool import PARTS, Fused, Pool
from training.studies.table import Cell, Table


def study_baselines(pool: Pool, page: Page, beside: Pool | None) -> tuple[list[Table], Systems]:
    experiment = pool.experiment
    task = experiment.recipe.task
    metric, fits, chosen = HEADLINE[task], pool.variants, pool.chosen

    def row(source: Pool, system: str, setting: str, fused: Fused) -> dict[str, Cell]:
        costs = sorted({own[0].cost for own in fused}) if len(fused[0]) == 1 else []
        scores = {f"{metric} {p}": source.estimate([source.outputs(fused, p)], p, metric) for p in PARTS}
        return {"system": system, "setting": setting, "C": " ".join(f"{cost:g}" for cost in costs), **scores}

    table = Table("table2", "Table 2 of the challenge: every variant, rounded as there")
    for variants in zip(*fits, strict=True):
        picked = sum(fit in own for fit, own in zip(variants, chosen, strict=True))
        mark = "" if not picked else " (chosen)" if picked == len(fits) else f" (chosen in {picked} folds)"
        table.rows.append(row(pool, variants[0].kind, variants[0].setting + mark, [[fit] for fit in variants]))
    systems: dict[str, tuple[Pool, Fused]] = {
        own[0].kind: (pool, [[fit] for fit in own]) for own in zip(*chosen, strict=True)
    }
    if len(systems) > 1:
        systems["fusion"] = pool, chosen
        table.rows.append(row(pool, "fusion", "majority vote" if task == "classification" else "mean", chosen))
    for name, (_, fused) in systems.items():
        page.heading(f"{name}, on devel")
        outputs = pool.outputs(fused, "devel")
        add_outcome(page, task, experiment.corpus.classes, pool.labels("devel"), outputs)
    if beside:
        name = beside.experiment.recipe.name
        systems[f"{name} beside" if name in systems else name] = beside, beside.chosen
        table.rows.append(row(beside, name, beside.chosen[0][0].setting, beside.chosen))
    return [table], systems
