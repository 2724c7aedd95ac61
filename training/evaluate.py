"""A model's predictions for a corpus, and how good they are."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from monitor.admission.clips import NO_SPEECH
from monitor.errors import SleepgaugeError
from monitor.model.model import Model
from monitor.model.scales import Scale
from monitor.stream.score import lack_in_clip, why_unread
from monitor.units import Floats, Ints
from training.corpus.clip import Clip
from training.corpus.corpus import Corpus, load_corpus
from training.corpus.labels import Target
from training.corpus.rows import Columns
from training.fitting import metrics
from training.work.workers import Workers


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`outputs` are for `rows`. `scored` are the places among them that count for the metrics."""

    model: Model
    corpus: Corpus
    rows: Ints
    outputs: Floats
    scored: Ints
    notes: list[str]

    @property
    def labels(self) -> Floats:
        return self.corpus.labels[self.rows]

    def summary(self) -> dict[str, Any]:
        """The metrics overall, and for each partition and speaker."""
        found = self._measure(self.scored) | {"task": self.model.card.task, "scale": self.model.card.scale}
        for name, column in (("partitions", self.corpus.partitions), ("speakers", self.corpus.speakers)):
            places = self.scored if name == "speakers" else np.flatnonzero(~np.isnan(self.labels))
            own = column[self.rows[places]]
            found[name] = {str(value): self._measure(places[own == value]) for value in np.unique(own) if value}
        return found | {"notes": self.notes}

    def _measure(self, places: Ints) -> dict[str, Any]:
        card, labels, outputs = self.model.card, self.labels[places], self.outputs[places]
        found: dict[str, Any] = metrics.measure(card.task, labels, outputs) | {"clips": len(places)}
        if card.task == "regression" and len(places):
            found |= {"mean_label": float(labels.mean()), "mean_prediction": float(outputs.mean())}
            if not card.scale.traits.is_relative:
                found["rmse"] = metrics.rmse(labels, outputs[:, 0])
        return found


def evaluate(model: Model, path: Path, workers: Workers, columns: Columns, partition: str | None = None) -> Evaluation:
    """Predict every clip, or those of one partition. Clips that the model was fitted to are pointed out."""
    card = model.card
    corpus = load_corpus(path, workers, Target(card.task, Scale.LABEL, classes=card.classes), columns)
    rows = np.flatnonzero(corpus.partitions == partition) if partition else np.arange(len(corpus.clips))
    if not len(rows):
        raise SleepgaugeError(f"{path} has no partition '{partition}'. Leave --partition out, or add the column.")
    found = workers.run("Scoring", [partial(_outputs, model, corpus.clips[row]) for row in rows])
    notes = [
        f"Left out {corpus.names[row]}. {one}" for row, one in zip(rows, found, strict=True) if isinstance(one, str)
    ]
    rows = rows[[not isinstance(one, str) for one in found]]
    if not len(rows):
        raise SleepgaugeError(f"No clip of {path} can be read. {notes[0]} Check that it lists the right files.")
    scored = np.flatnonzero(~np.isnan(corpus.labels[rows]))
    fitted = set(card.fitted_clips)
    if seen := sum(corpus.clips[row].short_digest in fitted for row in rows[scored]):
        notes.append(
            f"The model was fitted to {seen} of these {len(scored)} clips, so the overall figures flatter it. "
            "Evaluate on unseen speakers, for instance with --partition test."
        )
    outputs = np.stack([one for one in found if not isinstance(one, str)])
    return Evaluation(model, corpus, rows, outputs, scored, notes)


def _outputs(model: Model, clip: Clip) -> Floats | str:
    """Or why there are none."""
    samples = clip.read(model.systems[0].features.sample_rate)
    outputs = model.clip_outputs(samples)
    return why_unread(lack_in_clip(model, samples) or NO_SPEECH) if outputs is None else outputs
