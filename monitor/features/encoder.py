"""One pooled layer of a pretrained speech model as a model's features. A model file names it, and does not hold it."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, Struct

from monitor.errors import SleepgaugeError
from monitor.features.base import Features
from monitor.features.pretrained import load_pretrained
from monitor.units import SAMPLE_RATE, Arrays, Floats

type Seconds = Annotated[float, Meta(ge=1, le=30)]


class EncoderSettings(Struct, frozen=True, tag="encoder", tag_field="kind"):
    model: str
    digest: str  # of its weights
    seconds: Seconds
    layer: Annotated[int, Meta(ge=0)]
    size: Annotated[int, Meta(ge=1)]


@dataclass(frozen=True)
class EncoderFeatures(Features):
    Settings = EncoderSettings
    sample_rate = SAMPLE_RATE

    settings: EncoderSettings

    @classmethod
    def restore(cls, settings: EncoderSettings, arrays: Arrays) -> EncoderFeatures:
        return cls(settings)

    @property
    def size(self) -> int:
        return self.settings.size

    def of_clip(self, samples: Floats) -> Floats:
        settings = self.settings
        network = load_pretrained(settings.model, settings.seconds, download=False)
        if network.digest != settings.digest or settings.layer >= network.shape[0] or network.shape[1] != self.size:
            raise SleepgaugeError(f"'{settings.model}' has changed since this model was trained on it. Train it again.")
        layer: Floats = network.layers(samples)[settings.layer]
        return layer
