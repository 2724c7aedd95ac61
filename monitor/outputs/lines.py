"""Readings as lines, for pipes and logs."""

import json
from collections.abc import Callable
from typing import TextIO

from monitor.audio.source import Gap
from monitor.outputs.wording import changes, describe, meaning
from monitor.personal.adapted import AdaptedModel
from monitor.stream.reading import Reading, advice
from monitor.stream.run import Listener, Run

_REPEAT_SECONDS = 60  # the same fault is explained at most this often
_UNEXPLAINED = ("ok", "listening", "other_voice", "paused")


def json_line(reading: Reading, _: AdaptedModel) -> str:
    return json.dumps(vars(reading), default=vars)


def plain_line(reading: Reading, adapted: AdaptedModel) -> str:
    parts = f"{reading.time:8.2f} s", describe(reading), changes(reading, adapted), "ALERT" if reading.alert else ""
    return "  ".join(filter(None, parts))


class LinePrinter(Listener):
    """Writes a line for each reading to `file`, and everything else through `say`."""

    def __init__(self, file: TextIO, line: Callable[[Reading, AdaptedModel], str], say: Callable[[str], None]) -> None:
        self._file, self._line, self._say = file, line, say
        self._readings: list[Reading] = []
        self._quiet_until: dict[str, float] = {}

    def on_start(self, run: Run) -> None:
        adapted = run.monitor.adapted
        alerts = "Alerts are off." if run.monitor.alert_threshold is None else "Alerts are on."
        self._say(" ".join(filter(None, [f"{run.source.name}.", meaning(adapted), adapted.note, alerts])))

    def on_reading(self, run: Run, reading: Reading) -> None:
        self._readings.append(reading)

    def on_gap(self, run: Run, gap: Gap) -> None:
        if gap.state == "lost_audio":
            self._say(f"Audio lost: {gap.seconds:.1f} s.")

    def on_block(self, run: Run) -> None:
        readings, self._readings = self._readings, []
        if readings:
            self._file.write("".join(f"{self._line(reading, run.monitor.adapted)}\n" for reading in readings))
            self._file.flush()
        for reading in readings:
            if reading.state not in _UNEXPLAINED and reading.time >= self._quiet_until.get(reading.state, 0):
                self._quiet_until[reading.state] = reading.time + _REPEAT_SECONDS
                self._say(f"{reading.state}: {advice(reading.state, is_recording=run.is_recording)}")

    def on_message(self, run: Run, message: str) -> None:
        self._say(message)
