"""The 88 functionals of the extended Geneva Minimalistic Acoustic Parameter Set, from openSMILE."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, Struct

from monitor.features.base import Features
from monitor.frontend.settings import FrontEndSettings
from monitor.frontend.smile.functionals import EGEMAPS_COUNT, egemaps
from monitor.units import Arrays, Floats


class EgemapsSettings(Struct, frozen=True, tag="egemaps", tag_field="kind"):
    sample_rate: Annotated[int, Meta(ge=16_000, le=96_000)]


@dataclass(frozen=True)
class EgemapsFeatures(Features):
    Settings = EgemapsSettings
    size = EGEMAPS_COUNT

    settings: EgemapsSettings

    @classmethod
    def learn(cls, clips: Iterable[Floats], front_end: FrontEndSettings, *, reads_narrowband: bool) -> EgemapsFeatures:
        return cls(EgemapsSettings(front_end.sample_rate))

    @classmethod
    def restore(cls, settings: EgemapsSettings, arrays: Arrays) -> EgemapsFeatures:
        return cls(settings)

    def of_clip(self, samples: Floats) -> Floats:
        return egemaps(samples, self.sample_rate)
