"""The commands `train`, `evaluate` and `study`."""

from argparse import Namespace
from typing import Any

import msgspec
import numpy as np

from monitor.cli.process import say
from monitor.model.file import load_model, model_path, save_model
from monitor.model.model import Card
from monitor.model.scales import Scale
from monitor.outputs.text import printable
from monitor.storage.files import check_outputs
from training import evaluate as evaluating
from training import train as training
from training.cli.common import columns_for, print_table, workers_for
from training.recipe import load_recipe
from training.reports.evaluation import summary_table, write_evaluation, write_predictions

_MOST_COLUMNS = 8  # a wider table is printed on its side


def train(options: Namespace) -> None:
    recipe = load_recipe(options.recipe, options.set)
    predictions = options.predictions or options.out.with_name(f"{options.out.name}.predictions.csv")
    with workers_for(options) as workers:
        check_outputs([options.out, predictions], [*options.data, options.recipe])
        corpus = training.corpus_for(recipe, options.data, workers, columns_for(options))
        check_outputs([options.out, predictions], corpus.sources)
        trained = training.train(recipe, corpus, workers)
    save_model(trained.model, options.out)
    _print_card(trained.model.card)
    say(f"Wrote {options.out}.")
    tested = (corpus.partitions == "test") & (recipe.split.by == "partitions")
    wanted = np.union1d(trained.rows, np.flatnonzero(tested | np.isnan(corpus.labels)))
    if len(wanted) or options.predictions:
        count = write_predictions(predictions, trained.model, corpus, trained.rows, trained.outputs, wanted)
        say(f"Wrote {count} predictions to {predictions}.")


def _print_card(card: Card) -> None:
    def figures(found: dict[str, Any]) -> str:
        text = ", ".join(f"{name} {value:.3f}" for name, value in found.items() if isinstance(value, float))
        if "within_speaker" in found:
            text += f"; within speakers: {figures(found['within_speaker'])}"
        return text + (f" (rounded as in the paper: {figures(found['rounded'])})" if "rounded" in found else "")

    scale = f" on the {card.scale} scale" if card.task == "regression" else ""
    print(printable(f"{card.name}: {card.task}{scale}"))
    for chosen in card.metrics["chosen"]:
        cost = "" if chosen["system"] == "functionals" else f", C = {chosen['c']:g}"
        print(f"Chosen: {chosen['system']}, {chosen['setting']}{cost}")
    print(f"Held out, by {card.metrics['method']}: {figures(card.metrics['held_out'])}")
    for number, found in enumerate(card.metrics.get("other_corpora", ()), 2):
        print(f"Likewise, corpus {number}: {figures(found)}")
    if "test" in card.metrics:
        print(f"Test: {figures(card.metrics['test'])}")
    if card.held_out:
        print(f"Held-out error {card.held_out.error:.2f}; guessing the mean gives {card.held_out.error_of_mean:.2f}.")
        if not card.held_out.earned:
            say("That is no better than the mean, or only by chance, so the gauge will refuse this model.")
        if card.scale is Scale.LABEL:
            say("The scale is the labels' own. If they are KSS ratings, say so with --set scale=kss.")


def evaluate(options: Namespace) -> None:
    model = load_model(options.model)
    outputs = options.report, options.predictions
    check_outputs(outputs, [options.data, model_path(options.model)])
    with workers_for(options) as workers:
        evaluation = evaluating.evaluate(model, options.data, workers, columns_for(options), options.partition)
    corpus, summary = evaluation.corpus, evaluation.summary()
    check_outputs(outputs, corpus.sources)
    if options.json:
        print(msgspec.json.encode(summary).decode())
    else:
        print_table(*summary_table(summary))
    for note in evaluation.notes:
        say(note)
    if options.report:
        write_evaluation(evaluation, options.report)
    if options.predictions:
        every = np.flatnonzero((corpus.partitions == options.partition) | (options.partition is None))
        write_predictions(options.predictions, model, corpus, evaluation.rows, evaluation.outputs, every)


def study(options: Namespace) -> None:
    from training.studies.study import FILE_NAMES
    from training.studies.study import study as run_study

    recipe = load_recipe(options.recipe, options.set)
    if any(text.strip().lower().startswith("codebook.size") for text in options.set):  # the sizes to sweep
        sweep = msgspec.structs.replace(recipe.study, sizes=recipe.codebook.sizes)
        recipe = msgspec.structs.replace(recipe, study=sweep)
    outputs = [options.out / name for name in FILE_NAMES]
    check_outputs(outputs, [*options.data, options.recipe])
    with workers_for(options) as workers:
        corpus = training.corpus_for(recipe, options.data, workers, columns_for(options))
        check_outputs(outputs, corpus.sources)
        tables = run_study(recipe, corpus, options.out, workers)
    for table in tables:
        print(f"\n{table.title}")
        cells = [table.header, *table.text_rows()]
        header, *rows = zip(*cells, strict=True) if len(table.header) > _MOST_COLUMNS else cells
        print_table(header, rows)
    say(f"Wrote {options.out / 'report.html'} and a CSV file for each table.")
