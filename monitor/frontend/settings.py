"""What a recipe chooses about the front end, and a model file records."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from monitor.units import SAMPLE_RATE

# Models, profiles and the cache hold frames, or words made of frames. Raise this, and migrate them, when the same
# audio would give other frames: after a change to the level normalisation, its masking noise or the deltas.
REVISION = 1


class FrontEndSettings(Struct, frozen=True, forbid_unknown_fields=True):
    feature_set: Literal["ComParE_2016", "IS13_ComParE"] = "ComParE_2016"
    level: bool = False
    gate: bool = False
    sample_rate: Annotated[int, Meta(ge=16_000, le=96_000, multiple_of=100)] = SAMPLE_RATE

    def __post_init__(self) -> None:
        if (self.level or self.gate) and self.sample_rate != SAMPLE_RATE:
            raise ValueError(f"level and gate need a sample_rate of {SAMPLE_RATE}")


SPEECH_FRONT_END = FrontEndSettings("ComParE_2016", level=True, gate=True)  # of profiles, and of the starter
