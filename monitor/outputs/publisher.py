"""Tells `sleepgauge status`, and other gauges, about this one."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict

from monitor.outputs.wording import STATE_NAMES, word
from monitor.shifts.log import Moment
from monitor.storage.running import Presence, Record, gauges
from monitor.stream.reading import Reading
from monitor.stream.run import Listener, Run

_SLACK_SECONDS = 5.0  # beyond a hop, before a reading is stale
_LEAST_SECONDS_APART = 0.4
SECOND_GAUGE = "Another gauge is keeping this profile's history, so this one keeps nothing until that ends."


class Publisher(Listener):
    """Of the gauges that hear one profile `at_present`, only the oldest keeps what it hears.

    While `withheld` gives a text, status bars get that in place of the reading.
    """

    def __init__(self, profile: str, *, at_present: bool, withheld: Callable[[], str] = str) -> None:
        self._profile, self._at_present, self._withheld = profile, at_present, withheld
        self._open = ExitStack()
        self._presence: Presence | None = None
        self._reading: Reading | None = None
        self._published: tuple[Reading | None, str] | None = None
        self._looked = self._left_to_others = -float("inf")
        self._stream_seconds = 0.0

    def on_start(self, run: Run) -> None:
        try:
            self._presence = self._open.enter_context(Presence())
        except OSError as error:
            run.tell(f"`sleepgauge status` will not find this gauge: {error}.")
        self.on_block(run)

    def on_reading(self, run: Run, reading: Reading) -> None:
        self._reading = reading

    def on_moment(self, run: Run, moment: Moment) -> None:
        self._stream_seconds = moment.time

    def on_alert(self, run: Run, reading: Reading) -> None:
        self._looked = -float("inf")

    def on_block(self, run: Run) -> None:
        if self._presence is None or time.monotonic() - self._looked < _LEAST_SECONDS_APART:
            return
        self._looked, now = time.monotonic(), time.time()
        claims = self._at_present and run.settings.learn
        if claims:
            older = (one for one in gauges(before=self._presence.name) if now <= one["fresh_until"])
            if any(one["keeps"] and one["profile"] == self._profile for one in older):
                self._left_to_others = now + _LEAST_SECONDS_APART
            # This gauge's own stream lags behind the clock, and the other may have kept that time already.
            self._set_keeping(run, (run.clock_time(self._stream_seconds) or now) > self._left_to_others)
        if self._published != (news := (self._reading, self._withheld())):
            self._published = news
            times = {"written": now, "fresh_until": now + run.settings.hop_seconds + _SLACK_SECONDS}
            about = {"profile": self._profile, "source": run.source.name[-200:], "keeps": claims}
            try:
                self._presence.publish({**about, **times, "shown": _shown(*news)})
            except OSError:  # a full disk; the history says so, and the status goes stale
                self._published = None

    def on_end(self, run: Run) -> None:
        self._open.close()

    def _set_keeping(self, run: Run, keeping: bool) -> None:
        if keeping != run.keeping:
            run.keeping = keeping
            run.tell("This gauge keeps the history now." if keeping else SECOND_GAUGE)


def _shown(reading: Reading | None, withheld: str) -> Record:
    if withheld or reading is None:
        return {"text": withheld or "listening", "class": "listening", "value": None}
    text = STATE_NAMES[reading.state]
    if reading.value is not None:
        text = f"{reading.scale.traits.unit}{reading.scale.number(reading.value)} {word(reading)}".rstrip()
    kind = "alert" if reading.alert else reading.verdict or reading.state
    return {"text": f"ALERT {text}" if reading.alert else text, "class": kind, **asdict(reading)}
