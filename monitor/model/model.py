"""A trained model: features, the linear map folded onto them, and what it has earned the right to say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from monitor.errors import SleepgaugeError
from monitor.model.audeep import AudeepFeatures
from monitor.model.bags import BagFeatures
from monitor.model.band import Band
from monitor.model.functionals import FunctionalFeatures
from monitor.units import SAMPLE_RATE, Floats

Scale = Literal["voice", "kss", "label"]
Task = Literal["regression", "classification", "detection"]
Features = BagFeatures | FunctionalFeatures | AudeepFeatures

KSS_RANGE = (1.0, 9.0)
VOICE_RANGE = (0.0, 100.0)
NEUTRAL_VOICE = 50.0
POINTS_PER_STEP = 12.5  # of the voice scale, for each step of a 1-9 label


class HeldOut(Struct, frozen=True):
    """Root-mean-square errors on data that the model was not fitted to, on its own scale."""

    error: float
    error_of_mean: float
    earned: bool  # better than guessing the mean, by more than chance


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


@dataclass(frozen=True, eq=False)
class System:
    """Scaler, PCA, SVM, ensemble mean and calibration, folded into (features, outputs) weights."""

    features: Features
    weights: Floats
    bias: Floats

    def outputs(self, vector: Floats) -> Floats:
        return np.asarray(np.einsum("i,io", vector, self.weights) + self.bias)


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    systems: tuple[System, ...]

    def streamable(self) -> tuple[BagFeatures, System] | None:
        """The bags and their weights, if this model can follow a stream."""
        system = self.systems[0]
        if len(self.systems) > 1 or self.card.task != "regression":
            return None
        if not isinstance(system.features, BagFeatures) or system.features.sample_rate != SAMPLE_RATE:
            return None
        return system.features, system

    def for_gauge(self) -> tuple[BagFeatures, System]:
        """As `streamable`, but raises unless the model has also earned a gauge."""
        parts, held_out = self.streamable(), self.card.held_out
        if parts is None:
            raise SleepgaugeError(
                f"The gauge needs a BoAW regression model at 16 kHz, and '{self.card.name}' is not one. "
                "Use it with `score` or `evaluate`, or train the recipe `live`."
            )
        if held_out is None or not held_out.earned:
            errors = f" ({held_out.error:.2f} against {held_out.error_of_mean:.2f})" if held_out else ""
            raise SleepgaugeError(
                f"The held-out error of '{self.card.name}' is no better than guessing the mean{errors}, "
                "or only by chance, so the gauge will not show it. Train on more or better-labelled speech."
            )
        return parts

    def outputs(self, vectors: Sequence[Floats]) -> Floats:
        """The fused outputs for one feature vector of each system."""
        each = [system.outputs(vector)[None] for system, vector in zip(self.systems, vectors, strict=True)]
        fused: Floats = fuse(self.card.task, each)[0]
        return fused.clip(*self.card.range) if self.card.task == "regression" else fused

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
