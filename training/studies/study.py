"""Runs the study that fits a recipe, and writes its files."""

from pathlib import Path

import msgspec
from msgspec import structs

from monitor.outputs.page import Page
from training.corpus.corpus import Corpus
from training.fitting.experiment import Experiment
from training.kinds.trainers import check_needs
from training.recipe import load_recipe
from training.reports.predictions import write_held_out
from training.reports.provenance import add_provenance
from training.settings import Recipe
from training.studies.baselines import study_baselines
from training.studies.comparison import compare, held_out_predictions
from training.studies.ensemble import study_ensemble
from training.studies.pool import Pool
from training.studies.table import Table
from training.work.workers import Workers

_TABLES = ("table1", "table2", "table3", "seeds", "systems", "pairs", "predictions")
FILE_NAMES = ("report.html", *(f"{name}.csv" for name in _TABLES))  # all that a study may write


def study(recipe: Recipe, corpus: Corpus, folder: Path, workers: Workers) -> list[Table]:
    """Write a CSV file for each table, predictions.csv and report.html into `folder`.

    An epsilon-SVR recipe gets the tables of Vetráb and Gosztolya; any other, the challenge's. Both then compare
    their systems.
    """
    pool, other = Pool(Experiment(recipe, corpus, workers)), None
    corpus, page, figures = pool.experiment.corpus, Page(f"Study of {recipe.name}"), Page("")
    page.paragraph(pool.describe())
    if recipe.systems == ("boaw",) and recipe.regressor.kind == "libsvm":
        tables, systems = study_ensemble(pool, recipe.study.sizes, figures)
    else:
        other = _beside(recipe)
        tables, systems = study_baselines(pool, figures, Pool(Experiment(other, corpus, workers)) if other else None)
    tables += compare(systems)
    for table in workers.track("Intervals", tables, len(tables)):
        table.write(folder, page)
    write_held_out(folder / "predictions.csv", corpus, held_out_predictions(systems))
    page.extend(figures)
    add_provenance(page, msgspec.to_builtins(recipe), msgspec.to_builtins(other))
    page.save(folder / "report.html")
    return tables


def _beside(recipe: Recipe) -> Recipe | None:
    if not recipe.study.beside or recipe.task != "regression":
        return None
    other = load_recipe(recipe.study.beside)
    check_needs(other)
    codebook = structs.replace(other.codebook, size=max(*recipe.codebook.sizes, other.codebook.assignments))
    return structs.replace(other, codebook=codebook, split=recipe.split, study=recipe.study, normalise=recipe.normalise)
