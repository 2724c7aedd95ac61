"""The last minutes of readings, and the summary of a whole run, in bounded memory."""

from collections import deque

from monitor.audio.source import Gap
from monitor.stream.reading import Reading
from monitor.stream.run import Listener, Run

TREND_SECONDS = 300
_SLOT_SECONDS = 1


def minutes(seconds: float) -> str:
    whole, rest = divmod(int(seconds), 60)
    return f"{whole // 60}:{whole % 60:02}:{rest:02}" if whole >= 60 else f"{whole}:{rest:02}"


class Trend(Listener):
    def __init__(self) -> None:
        self.latest: Reading | None = None
        self.lost_seconds = 0.0
        self._slots: deque[tuple[float, float]] = deque(maxlen=TREND_SECONDS // _SLOT_SECONDS)
        self._count = self._alerts = 0
        self._total, self._lowest, self._highest = 0.0, float("inf"), -float("inf")

    @property
    def loss(self) -> str:
        """A sentence to append, if any audio was lost."""
        return f" Audio lost: {self.lost_seconds:.1f} s." if self.lost_seconds else ""

    def on_reading(self, run: Run, reading: Reading) -> None:
        self.add(reading)

    def on_alert(self, run: Run, reading: Reading) -> None:
        self._alerts += 1

    def on_gap(self, run: Run, gap: Gap) -> None:
        self.lost_seconds += gap.seconds

    def add(self, reading: Reading) -> None:
        if self.latest and (self.latest.scale, self.latest.calibrated) != (reading.scale, reading.calibrated):
            self._slots.clear()
            self._count, self._total, self._lowest, self._highest = 0, 0.0, float("inf"), -float("inf")
        self.latest = reading
        if (value := reading.value) is not None:
            self._count, self._total = self._count + 1, self._total + value
            self._lowest, self._highest = min(self._lowest, value), max(self._highest, value)
            if not self._slots or reading.time - self._slots[-1][0] >= _SLOT_SECONDS:
                self._slots.append((reading.time, value))

    def columns(self, count: int, seconds_each: int) -> list[float | None]:
        """The last value in each of `count` stretches of time, ending now."""
        values: list[float | None] = [None] * count
        first = int(self.latest.time // seconds_each) + 1 - count if self.latest else 0
        for time, value in self._slots:
            if (column := int(time // seconds_each) - first) >= 0:
                values[column] = value
        return values

    def summary(self) -> str:
        text = f"Listened for {minutes(self.latest.time if self.latest else 0)}. "
        if self._count and self.latest:
            figures = (self._total / self._count, self._lowest, self._highest)
            mean, lowest, highest = map(self.latest.scale.number, figures)
            text += f"Mean {self.latest.scale} reading {mean}, from {lowest} to {highest}."
        else:
            text += "There was no reading."
        if self._alerts:
            text += f" Alerts: {self._alerts}."
        return text + self.loss
