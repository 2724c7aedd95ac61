"""A trained model: features, the linear map folded onto them, and what it has earned the right to say."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from monitor.errors import SleepgaugeError
from monitor.features.base import Features
from monitor.features.running import RunningFeatures, RunningSettings
from monitor.model.band import Band
from monitor.model.scales import Scale
from monitor.units import SAMPLE_RATE, Floats

type Task = Literal["regression", "classification", "detection"]


class HeldOut(Struct, frozen=True):
    """Root-mean-square errors on data that the model was not fitted to, on its own scale."""

    error: float
    error_of_mean: float
    earned: bool  # better than guessing the mean, by more than chance
    doubt: str = ""  # why not, where the error alone would have done
    reach: tuple[float, float] | None = None  # nearly all held-out values lay within this

    @property
    def refusal(self) -> str:
        """Why the model has earned no gauge."""
        errors = f"{self.error:.2f} against {self.error_of_mean:.2f}"
        return self.doubt or f"its held-out error is no better than guessing the mean ({errors}), or only by chance"


class Normalised(Struct, frozen=True):
    """A model that was trained on differences from each speaker's own clips or, if named, their rested `visit`.

    Its prediction is its value, less the mean value of those clips, plus `centre`. In the gauge a baseline stands in
    for them, and reads as `rested`. `band` is for such predictions; the card's own is for a speaker who is unknown.
    """

    visit: str
    centre: float
    rested: float
    band: Band


class Card(Struct, frozen=True, kw_only=True):
    """What a model says of itself."""

    name: str
    scale: Scale
    task: Task = "regression"
    classes: tuple[str, ...] = ()  # for detection: the rest, then the class to detect
    range: tuple[float, float] = (0.0, 1.0)
    band: Band = Band()
    held_out: HeldOut | None = None
    metrics: dict[str, Any] = {}
    recipe: dict[str, Any] = {}
    fitted_clips: tuple[str, ...] = ()  # the start of each file's SHA-256, so that `evaluate` can tell
    fitted_speakers: tuple[str, ...] = ()  # likewise of their ids
    normalised: Normalised | None = None

    @property
    def needs_baseline(self) -> bool:
        return self.scale.traits.is_relative or self.normalised is not None


@dataclass(frozen=True, eq=False)
class System:
    """Scaler, PCA, SVM, ensemble mean and calibration, folded into (features, outputs) weights."""

    features: Features
    weights: Floats
    bias: Floats

    def outputs(self, vector: Floats) -> Floats:
        # einsum stays out of BLAS, whose threads would spin between readings.
        return np.asarray(np.einsum("i,io", vector, self.weights) + self.bias)


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    systems: tuple[System, ...]

    @cached_property
    def running(self) -> tuple[RunningFeatures, ...]:
        """The features of every system if this model can follow a stream, and otherwise nothing."""
        found = tuple(system.features for system in self.systems if isinstance(system.features, RunningFeatures))
        one_stream = len({features.settings.front_end for features in found}) == 1
        if self.card.task != "regression" or len(found) < len(self.systems) or not one_stream:
            return ()
        return found if found[0].sample_rate == SAMPLE_RATE else ()

    @cached_property
    def digest(self) -> str:
        """Tells whether values that were stored came from these weights."""
        arrays = (array for system in self.systems for array in (system.weights, system.bias))
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]

    def moved(self, by: float, card: Card) -> Model:
        """The same regression, with every value higher `by` so much."""
        return Model(card, tuple(replace(system, bias=system.bias + by) for system in self.systems))

    def for_gauge(self) -> RunningSettings:
        """What the stream must be like. Raises unless the model can follow one and has earned a gauge."""
        held_out = self.card.held_out
        if not self.running:
            raise SleepgaugeError(
                "The gauge needs a BoAW regression model, or one of Fisher vectors, at 16 kHz, and "
                f"'{self.card.name}' is not one. Use it with `score` or `evaluate`, or train the recipe `live`."
            )
        if held_out is None or not held_out.earned:
            cause = held_out.refusal if held_out else "it was never tested"
            raise SleepgaugeError(
                f"The gauge will not show '{self.card.name}': {cause}. Train on more or better-labelled speech."
            )
        return self.running[0].settings

    def outputs(self, vectors: Sequence[Floats]) -> Floats:
        """The fused outputs for one feature vector of each system."""
        each = [system.outputs(vector)[None] for system, vector in zip(self.systems, vectors, strict=True)]
        fused: Floats = fuse(self.card.task, each)[0]
        return fused.clip(*self.card.range) if self.card.task == "regression" else fused

    def clip_outputs(self, samples: Floats) -> Floats | None:
        """The outputs for a clip treated as training treats it, or None if it holds nothing to read."""
        vectors = [system.features.of_clip(samples) for system in self.systems]
        found = [vector for vector in vectors if vector is not None]
        return self.outputs(found) if len(found) == len(vectors) else None

    def unclipped_value(self, vectors: Sequence[Floats]) -> float:
        """A regression model's value for one feature vector of each system, wherever it falls."""
        return sum(float(s.outputs(v)[0]) for s, v in zip(self.systems, vectors, strict=True)) / len(vectors)

    def prediction(self, outputs: Floats) -> float | str:
        """A value, a class, or the confidence of a detection."""
        if self.card.task == "classification":
            return self.card.classes[int(outputs.argmax())]
        return float(outputs[0])


def fuse(task: Task, outputs: Sequence[Floats]) -> Floats:
    """Join systems' (clips, outputs): the mean value, the mean confidence, or votes for classes."""
    stacked = np.stack(outputs)
    if task == "regression":
        return np.asarray(stacked.mean(axis=0))
    confidences = (0.5 + 0.5 * np.tanh(stacked / 2)).mean(axis=0)
    if task == "detection":
        return np.asarray(confidences)
    votes = (stacked.argmax(axis=2)[..., None] == np.arange(stacked.shape[2])).sum(axis=0)
    return np.asarray(votes + confidences)  # confidences are below one, so they only break ties
