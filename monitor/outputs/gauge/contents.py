"""All that the gauge shows at one moment."""

from dataclasses import dataclass

from monitor.outputs.gauge.shift_chart import ShiftChart
from monitor.outputs.trend import Trend
from monitor.personal.adapted import AdaptedModel

type Choices = tuple[str, ...]  # the same thing in ever fewer words; the first that fits is shown


@dataclass(frozen=True)
class Prompt:
    """What the gauge asks of its user. One with `items` takes the whole screen, and so hides the reading."""

    text: Choices
    keys: tuple[str, ...]
    items: tuple[str, ...] = ()
    progress: tuple[int, int] | None = None  # seconds, of so many


@dataclass(frozen=True)
class GaugeContents:
    source: str
    profile: str | None
    adapted: AdaptedModel
    trend: Trend
    shift: ShiftChart
    alerts: Choices
    kss: Choices
    keys: tuple[str, ...]  # the last stay when there is too little room
    window_seconds: float
    alerts_on: bool = False
    level_db: float = -120.0
    speaking: bool = False
    notice: str = ""
    prompt: Prompt | None = None
    is_recording: bool = False
