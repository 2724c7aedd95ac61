"""The commands `train`, `evaluate` and `study`."""

from argparse import Namespace
from typing import Any

import msgspec
import numpy as np

from monitor.cli.process import say
from monitor.model.file import load_model, model_path, save_model
from monitor.model.model import Model
from monitor.model.scales import Scale
from monitor.outputs.text import printable
from monitor.storage.files import check_outputs
from training import evaluate as evaluating
from training import train as training
from training.cli.common import columns_for, print_table, workers_for
from training.recipe import load_recipe
from training.reports.predictions import write_held_out, write_predictions
from training.reports.summary import breakdown_table, coverage_text, figure_text, figures_table, outlook
from training.settings import Recipe


def train(options: Namespace) -> None:
    recipe = _recipe(options)
    predictions = options.predictions or options.out.with_name(f"{options.out.name}.predictions.csv")
    held_out = options.out.with_name(f"{options.out.name}.held-out.csv")
    with workers_for(options) as workers:
        check_outputs([options.out, predictions, held_out], [*options.data, options.recipe, options.features])
        corpus = training.corpus_for(recipe, options.data, workers, columns_for(options), options.features)
        check_outputs([options.out, predictions, held_out], corpus.sources)
        trained = training.train(recipe, corpus, workers)
    save_model(trained.model, options.out)
    _print_card(trained.model)
    for note in trained.notes:
        say(note)
    say(f"Wrote {options.out}.")

    corpus, rows, outputs = trained.corpus, trained.rows, trained.outputs
    parts = {"held out" if trained.folds else "devel": trained.held_out, "test": (rows, outputs)}
    count = write_held_out(held_out, corpus, {part: {"prediction": found} for part, found in parts.items()})
    say(f"Wrote {count} held-out predictions, with their labels, to {held_out}.")
    rows, outputs, wanted = trained.predictions(recipe, on_request=bool(options.predictions))
    if len(wanted):
        count = write_predictions(predictions, corpus, rows, outputs, wanted)
        say(f"Wrote {count} predictions to {predictions}.")


def _recipe(options: Namespace) -> Recipe:
    """A table of features is one more system."""
    recipe = load_recipe(options.recipe, options.set)
    if options.features and "table" not in recipe.systems:
        return msgspec.structs.replace(recipe, systems=(*recipe.systems, "table"))
    return recipe


def _print_card(model: Model) -> None:
    card = model.card
    scale = f" on the {card.scale} scale" if card.task == "regression" else ""
    print(printable(f"{card.name}: {card.task}{scale}"))
    for chosen in card.metrics["chosen"]:
        cost = "" if chosen["system"] == "functionals" else f", C = {chosen['c']:g}"
        print(f"Chosen: {chosen['system']}, {chosen['setting']}{cost}")
    if "devel" in card.metrics:
        print(f"Devel, which chose that: {_in_a_line(card.metrics['devel'])}")
    _print_figures(f"Held out, by {card.metrics['method']}", card.metrics["held_out"])
    for number, found in enumerate(card.metrics.get("other_corpora", ()), 2):
        _print_figures(f"Likewise, corpus {number}", found)
    if "test" in card.metrics:
        _print_figures("Test", card.metrics["test"])
    if card.held_out:
        print(f"\nHeld-out error {card.held_out.error:.2f}; guessing the mean gives {card.held_out.error_of_mean:.2f}.")
        for line in (
            outlook(card) if model.running else ["This model is for `score` and `evaluate`, not for the gauge."]
        ):
            say(line)
        if card.scale is Scale.LABEL:
            say("The scale is the labels' own. If they are KSS ratings, say so with --set scale=kss.")


def _in_a_line(found: dict[str, Any]) -> str:
    text = ", ".join(
        f"{name} {figure_text(found[name])}" for name in ("spearman", "pearson", "uar", "auc") if name in found
    )
    return f"{text} (rounded as in the paper: {_in_a_line(found['rounded'])})" if "rounded" in found else text


def _print_figures(title: str, found: dict[str, Any]) -> None:
    print(f"\n{title}: {_in_a_line(found)}")
    print_table(*figures_table(found))
    if text := coverage_text(found):
        print(text)


def evaluate(options: Namespace) -> None:
    model = load_model(options.model)
    outputs = options.report, options.predictions
    check_outputs(outputs, [options.data, model_path(options.model), options.features])
    with workers_for(options) as workers:
        evaluation = evaluating.evaluate(
            model, options.data, workers, columns_for(options), options.partition, options.features
        )
    corpus, summary = evaluation.corpus, evaluation.summary
    check_outputs(outputs, corpus.sources)
    if options.json:
        print(msgspec.json.encode(summary).decode())
    else:
        print_table(*breakdown_table(summary))
        _print_figures("With 95% intervals", summary)
    for note in summary["notes"]:
        say(note)
    if options.report:
        from training.reports.evaluation import write_evaluation  # matplotlib is slow to import

        write_evaluation(evaluation, options.report)
    if options.predictions:
        every = np.flatnonzero((corpus.partitions == options.partition) | (options.partition is None))
        write_predictions(options.predictions, corpus, evaluation.rows, evaluation.outputs, every)


def study(options: Namespace) -> None:
    from training.studies.study import FILE_NAMES
    from training.studies.study import study as run_study

    recipe = _recipe(options)
    if any(text.strip().lower().startswith("codebook.size") for text in options.set):  # the sizes to sweep
        sweep = msgspec.structs.replace(recipe.study, sizes=recipe.codebook.sizes)
        recipe = msgspec.structs.replace(recipe, study=sweep)
    outputs = [options.out / name for name in FILE_NAMES]
    check_outputs(outputs, [*options.data, options.recipe, options.features])
    with workers_for(options) as workers:
        corpus = training.corpus_for(recipe, options.data, workers, columns_for(options), options.features)
        check_outputs(outputs, corpus.sources)
        tables = run_study(recipe, corpus, options.out, workers)
    for table in tables:
        print(f"\n{table.title}")
        for piece in table.pieces(intervals=table.name in ("systems", "pairs")):
            print_table(*piece)
        if table.note:
            print(table.note)
    say(f"Wrote {options.out / 'report.html'}, predictions.csv and a CSV file for each table.")
