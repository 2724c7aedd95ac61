"""Features that their user has computed elsewhere, and gives in a table."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, Struct

from monitor.errors import SleepgaugeError
from monitor.features.base import Features
from monitor.units import Arrays, Floats


class TableSettings(Struct, frozen=True, tag="table", tag_field="kind"):
    columns: tuple[str, ...]
    sample_rate: Annotated[int, Meta(ge=16_000, le=96_000)]  # of the systems beside it


@dataclass(frozen=True)
class TableFeatures(Features):
    Settings = TableSettings

    settings: TableSettings

    @classmethod
    def restore(cls, settings: TableSettings, arrays: Arrays) -> TableFeatures:
        return cls(settings)

    @property
    def size(self) -> int:
        return len(self.settings.columns)

    def of_clip(self, samples: Floats) -> Floats:
        raise SleepgaugeError(
            "This model reads features from a table, not from audio. Use: sleepgauge evaluate MODEL --features FILE"
        )
