"""Runs the study that fits a recipe, and writes its files."""

from pathlib import Path

from msgspec import structs

from monitor.outputs.page import Page
from training.corpus.corpus import Corpus
from training.fitting.experiment import Experiment
from training.recipe import Recipe, load_recipe
from training.studies.baselines import study_baselines
from training.studies.ensemble import study_ensemble
from training.studies.results import Pool, Table
from training.work.workers import Workers

FILE_NAMES = ("report.html", "table1.csv", "table2.csv", "table3.csv", "seeds.csv")  # all that a study may write


def study(recipe: Recipe, corpus: Corpus, folder: Path, workers: Workers) -> list[Table]:
    """Write a CSV file for each table, and report.html, into `folder`.

    An epsilon-SVR recipe gets the tables of Vetráb and Gosztolya; any other, the challenge's.
    """
    pool = Pool(Experiment(recipe, corpus, workers))
    page, figures = Page(f"Study of {recipe.name}"), Page("")
    page.paragraph(pool.describe())
    if recipe.systems == ("boaw",) and recipe.regressor.kind == "libsvm":
        tables = study_ensemble(pool, recipe.study.sizes, figures)
    else:
        beside = None
        if recipe.study.beside and recipe.task == "regression":
            other = load_recipe(recipe.study.beside)
            codebook = structs.replace(other.codebook, size=max(*recipe.codebook.sizes, other.codebook.assignments))
            other = structs.replace(other, codebook=codebook, split=recipe.split, study=recipe.study)
            beside = Pool(Experiment(other, corpus, workers))
        tables = study_baselines(pool, figures, beside)
    for table in workers.track("Intervals", tables, len(tables)):
        table.write(folder, page)
    page.extend(figures)
    page.save(folder / "report.html")
    return tables
