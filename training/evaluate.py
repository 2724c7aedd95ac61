"""A model's predictions for a corpus, and how good they are."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from monitor.admission.clips import NO_SPEECH, frames_for_model
from monitor.errors import SleepgaugeError
from monitor.features.running import RunningFeatures
from monitor.features.table import TableFeatures
from monitor.frontend.frames import Frames
from monitor.model.model import Card, Model
from monitor.model.scales import Scale
from monitor.stream.score import lack_in_clip, why_unread
from monitor.units import FRAME_RATE, Floats, Ints
from training.corpus.clip import Clip
from training.corpus.corpus import Corpus, load_corpus, speaker_digest
from training.corpus.labels import Target, nine_steps
from training.corpus.rows import Columns
from training.features.voices import with_inferred_speakers
from training.fitting import metrics
from training.fitting.normalisation import reference_clips, speaker_means
from training.scoring.scored import WITHIN, Scored
from training.work.workers import Workers

_MOST_VISITS = 50  # names; with more, they are ids of single visits and no design
_BETWEEN_SPEAKERS = 0.5  # a figure within speakers under this share of the pooled one gets a note


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`outputs` and `seconds` are for `rows`. `scored` are the places among them that count for the metrics."""

    model: Model
    corpus: Corpus
    rows: Ints
    outputs: Floats
    seconds: Floats
    scored: Ints
    left_out: list[str]

    @property
    def labels(self) -> Floats:
        return self.corpus.labels[self.rows]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """As `Scored.summary`, with the metrics of each partition, speaker and visit, and notes."""
        card, corpus = self.model.card, self.corpus
        found = (
            self._scored(self.scored).summary() | self._measure(self.scored) | {"task": card.task, "scale": card.scale}
        )
        for name, column in (
            ("partitions", corpus.partitions),
            ("speakers", corpus.speakers),
            ("visits", corpus.visits),
        ):
            own = column[self.rows[self.scored]]
            is_shown = name != "visits" or len(set(own)) <= _MOST_VISITS
            found[name] = {
                str(one): self._measure(self.scored[own == one]) for one in np.unique(own) if one and is_shown
            }
        found["coverage"] = None
        if card.task == "regression" and not card.scale.traits.is_relative and len(self.scored):
            band = (card.normalised or card).band
            columns = self.labels, self.outputs[:, 0], self.seconds
            found["coverage"] = metrics.coverage(band, *(column[self.scored] for column in columns))
        return found | {"speakers_inferred": corpus.voices is not None, "notes": self.left_out + self._notes(found)}

    def _scored(self, places: Ints) -> Scored:
        return Scored(
            self.corpus, self.rows[places], self.outputs[places], not self.model.card.scale.traits.is_relative
        )

    def _measure(self, places: Ints) -> dict[str, Any]:
        found = self._scored(places).figures() | {"clips": len(places)}
        if self.model.card.task == "regression" and len(places):
            found |= {
                "mean_label": float(self.labels[places].mean()),
                "mean_prediction": float(self.outputs[places].mean()),
            }
        return found

    def _notes(self, found: dict[str, Any]) -> list[str]:
        """What makes these figures look better than they would be for a new person."""
        if not len(rows := self.rows[self.scored]):
            return []
        card, corpus, notes = self.model.card, self.corpus, self._scored(self.scored).caveats()
        metric, fitted, known = metrics.HEADLINE[card.task], set(card.fitted_clips), set(card.fitted_speakers)
        speakers = {name for name in corpus.speakers[rows] if name and corpus.voices is None}
        if seen := sum(corpus.clips[row].short_digest in fitted for row in rows):
            notes.append(
                f"The model was fitted to {seen} of these {len(rows)} clips, so the overall figures flatter it. "
                "Evaluate on unseen speakers, for instance with --partition test."
            )
        elif seen := sum(speaker_digest(name) in known for name in speakers):
            notes.append(
                f"{seen} of these {len(speakers)} speakers have ids that the model was trained on. If they are the "
                f"same people, it may only know their voices again.{_held_out(card, metric)}"
            )
        elif not (speakers and known) and found["intervals"][metric][0] > (
            card.metrics.get("held_out", {}).get(metric) or 1
        ):
            notes.append(
                f"This is better than in training. Check that these speakers are new to it.{_held_out(card, metric)}"
            )
        within = np.nan_to_num(found.get(WITHIN, {}).get(metric, np.inf))
        if found["intervals"][metric][0] > 0 and within < _BETWEEN_SPEAKERS * found[metric]:
            notes.append("The pooled figures come mostly from differences between speakers, not from changes in one.")
        return notes


def _held_out(card: Card, metric: str) -> str:
    figure = card.metrics.get("held_out", {}).get(metric)
    return "" if figure is None else f" On held-out speakers its {metric} was {figure:.2f}."


def evaluate(
    model: Model,
    path: Path,
    workers: Workers,
    columns: Columns,
    partition: str | None = None,
    features: Path | None = None,
) -> Evaluation:
    """Predict every clip, or those of one partition. A model that was normalised by speaker is so here too."""
    card = model.card
    target = Target(card.task, Scale.LABEL, classes=card.classes)
    corpus = load_corpus(path, workers, target, columns, features)
    if card.scale is Scale.KSS:
        corpus = replace(corpus, labels=nine_steps(corpus.labels))
    rows = np.flatnonzero(corpus.partitions == partition) if partition else np.arange(len(corpus.clips))
    if not len(rows):
        raise SleepgaugeError(f"{path} has no partition '{partition}'. Leave --partition out, or add the column.")
    own = _own_features(model, corpus)
    found = workers.run("Scoring", [partial(_read, model, corpus.clips[row], own[row]) for row in rows])
    left_out = [
        f"Left out {corpus.names[row]}. {one}" for row, one in zip(rows, found, strict=True) if isinstance(one, str)
    ]
    rows, read = rows[[not isinstance(one, str) for one in found]], [one for one in found if not isinstance(one, str)]
    if not len(rows):
        raise SleepgaugeError(f"No clip of {path} can be read. {left_out[0]} Check that it lists the right files.")
    outputs, seconds = (np.array(column) for column in zip(*read, strict=True))
    counts = ~np.isnan(corpus.labels[rows])
    if counts.any() or card.normalised:
        corpus = with_inferred_speakers(corpus, workers)
    if card.normalised:
        reference = reference_clips(corpus, np.isin(np.arange(len(corpus.clips)), rows), card.normalised.visit)[rows]
        speakers = np.unique(corpus.speakers[rows], return_inverse=True)[1]
        means = speaker_means(outputs[reference], speakers[reference], len(rows))
        outputs += card.normalised.centre - means[speakers]
        counts &= ~reference if card.normalised.visit else True
    outputs = outputs.clip(*card.range) if card.task == "regression" else outputs
    return Evaluation(model, corpus, rows, outputs, seconds, np.flatnonzero(counts), left_out)


def _own_features(model: Model, corpus: Corpus) -> Floats:
    """(clips, the columns that the model reads from a table)."""
    wanted = [s.features.settings.columns for s in model.systems if isinstance(s.features, TableFeatures)]
    given = corpus.own_features
    if bool(wanted) != bool(given):
        fix = "Name that table with --features" if wanted else "Leave --features out"
        raise SleepgaugeError(f"This model was {'' if wanted else 'not '}trained on features from a table. {fix}.")
    if given is None:
        return np.empty((len(corpus.clips), 0))
    places = {name: at for at, name in enumerate(given.columns)}
    if missing := [name for name in wanted[0] if name not in places]:
        raise SleepgaugeError(f"The feature table lacks {len(missing)} of the model's columns, such as {missing[0]}.")
    return given.values[:, [places[name] for name in wanted[0]]]


def _read(model: Model, clip: Clip, own_features: Floats) -> tuple[Floats, float] | str:
    """Outputs that are not yet clipped, and the seconds of speech as training counts them. Or why there are none."""
    samples, vectors, seconds = clip.read(model.systems[0].features.sample_rate), [], 1.0
    frames: Frames | None = None  # a model's systems share one front end
    for features in (system.features for system in model.systems):
        if isinstance(features, RunningFeatures):
            settings = features.settings
            if frames is None:
                frames = frames_for_model(samples, settings.front_end, reads_narrowband=settings.reads_narrowband)
            vector = features.describe(features.encode(frames)) if len(frames) else None
            seconds = len(frames) / FRAME_RATE
        else:
            vector = own_features if isinstance(features, TableFeatures) else features.of_clip(samples)
        if vector is None:
            return why_unread(lack_in_clip(model, samples) or NO_SPEECH)
        vectors.append(vector)
    is_value = model.card.task == "regression"
    return np.array([model.unclipped_value(vectors)]) if is_value else model.outputs(vectors), seconds
