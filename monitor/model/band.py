"""The 90% band around a reading."""

from typing import Annotated

from msgspec import Meta, Struct

NORMAL_DEVIATIONS = 1.645  # that hold 90% of a normal curve

type _Size = Annotated[float, Meta(ge=0, le=1e30)]


class Band(Struct, frozen=True):
    """Variance is `steady + per_second / seconds of speech`; the half-width is `deviations` of it.

    `steady` is what more speech cannot average away: the difference between speakers, or the model's error.
    """

    steady: _Size = 0.0
    per_second: _Size = 0.0
    deviations: _Size = NORMAL_DEVIATIONS

    def half_width(self, speech_seconds: float) -> float:
        return float(self.deviations * (self.steady + self.per_second / speech_seconds) ** 0.5)
