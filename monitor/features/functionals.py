"""openSMILE's 6373 functionals as a model's features."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, Struct

from monitor.features.base import Features
from monitor.frontend.smile.functionals import FUNCTIONAL_COUNT, functionals
from monitor.units import Arrays, Floats


class FunctionalSettings(Struct, frozen=True, tag="functionals", tag_field="kind"):
    sample_rate: Annotated[int, Meta(ge=16_000, le=96_000)]


@dataclass(frozen=True)
class FunctionalFeatures(Features):
    Settings = FunctionalSettings

    settings: FunctionalSettings

    @classmethod
    def restore(cls, settings: FunctionalSettings, arrays: Arrays) -> FunctionalFeatures:
        return cls(settings)

    @property
    def size(self) -> int:
        return FUNCTIONAL_COUNT

    def of_clip(self, samples: Floats) -> Floats:
        return functionals(samples, self.sample_rate)[0]
