"""An evaluation as a page."""

from pathlib import Path

from monitor.outputs.page import Page
from training.evaluate import Evaluation
from training.reports.figures import add_outcome
from training.reports.provenance import add_provenance
from training.reports.summary import breakdown_table, coverage_text, figures_table


def write_evaluation(evaluation: Evaluation, path: Path) -> None:
    card, summary, scored = evaluation.model.card, evaluation.summary, evaluation.scored
    page = Page(f"Evaluation of {card.name}")
    for note in summary["notes"]:
        page.paragraph(note)
    page.table(*figures_table(summary))
    page.paragraph(f"Under each figure is its 95% bootstrap interval. {coverage_text(summary)}")
    on_label_scale = not card.scale.traits.is_relative
    add_outcome(
        page,
        card.task,
        card.classes,
        evaluation.labels[scored],
        evaluation.outputs[scored],
        on_label_scale=on_label_scale,
    )
    page.table(*breakdown_table(summary))
    add_provenance(page, card.recipe)
    page.save(path)
