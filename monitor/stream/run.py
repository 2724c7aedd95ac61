"""One run of the gauge: a source through a monitor, to listeners. It knows no terminal."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from monitor.admission.speaker import SpeakerFilter
from monitor.admission.stage import WINDOW_SECONDS
from monitor.audio.source import Gap, LiveSource, Source, take
from monitor.errors import checked_number
from monitor.personal.adapt import adapt
from monitor.personal.profile import Profile
from monitor.stream.alarm import AlertSettings
from monitor.stream.monitor import HOP_SECONDS, ModelChoice, Monitor, as_adapted
from monitor.stream.reading import Reading
from monitor.units import SAMPLE_RATE, Floats

_LONGEST_SECONDS = 1e9


@dataclass(frozen=True)
class RunSettings:
    """`duration_seconds` ends a run early. The rest is as for `Monitor`."""

    window_seconds: float = WINDOW_SECONDS
    hop_seconds: float = HOP_SECONDS
    alerts: AlertSettings = AlertSettings()
    duration_seconds: float | None = None

    def __post_init__(self) -> None:
        if self.duration_seconds is not None:
            checked_number(self.duration_seconds, "a duration in seconds", 0.01, _LONGEST_SECONDS)


class Listener:
    """Follows a run. Override what you need, and return soon: the stream waits meanwhile."""

    def on_start(self, run: "Run") -> None:
        """Before the first block."""

    def on_reading(self, run: "Run", reading: Reading) -> None:
        """For each hop."""

    def on_gap(self, run: "Run", gap: Gap) -> None:
        """For audio that the source has lost."""

    def on_block(self, run: "Run") -> None:
        """After each block of the source, and its readings."""

    def on_message(self, run: "Run", message: str) -> None:
        """Something that the user should know. It may come from another thread."""

    def on_end(self, run: "Run") -> None:
        """However the run has ended. Listeners end in reverse order."""


class Run:
    """Reads a source of 16 kHz blocks, such as a `Recording` or an open `Microphone`.

    With a `profile`, the model is adapted to it, and again whenever the microphone changes. `paused` may be set
    at any time. Raises `SleepgaugeError` for a bad model, profile or setting.

    >>> from monitor.audio.recording import Recording
    >>> from monitor.places import ASSETS
    >>> class Clock(Listener):
    ...     def on_reading(self, run, reading):
    ...         print(reading.time, reading.state)
    >>> settings = RunSettings(hop_seconds=2, duration_seconds=6)
    >>> Run(Recording(ASSETS / "demo.opus"), settings=settings, listeners=[Clock()]).run()
    2.0 listening
    4.0 ok
    6.0 ok
    """

    def __init__(
        self,
        source: Source,
        model: ModelChoice = None,
        settings: RunSettings = RunSettings(),
        *,
        profile: Profile | None = None,
        speaker_filter: SpeakerFilter | None = None,
        listeners: Sequence[Listener] = (),
    ) -> None:
        self.source, self.settings, self.profile = source, settings, profile
        self.listeners = list(listeners)
        self._live = source if isinstance(source, LiveSource) else None
        self._microphone = self._live.name if self._live else None
        adapted = as_adapted(model)
        self._model = adapted.model
        self.monitor = Monitor(
            adapt(self._model, profile, self._microphone) if profile else adapted,
            window_seconds=settings.window_seconds,
            hop_seconds=settings.hop_seconds,
            alerts=settings.alerts,
            speaker_filter=speaker_filter,
        )
        self.paused = False
        self.finished = False  # whether the source or the duration came to its end
        self._stopping = False
        self._samples = 0  # of stream so far, gaps included

    @property
    def is_recording(self) -> bool:
        return self._live is None

    def run(self) -> None:
        """Go on until the source or the duration ends, or `stop` is called."""
        seconds = self.settings.duration_seconds
        with self.monitor, ExitStack() as endings:
            for listener in self.listeners:
                listener.on_start(self)
                endings.callback(listener.on_end, self)
            for block in take(self.source, seconds) if seconds else self.source:
                self._announce(self._take(block))
                if self._stopping:
                    return
                self._follow_microphone()
            self.finished = True
            self._announce(self.monitor.flush())

    def stop(self) -> None:
        """End the run after the present block. Any thread may call it."""
        self._stopping = True

    def tell(self, message: str) -> None:
        """Pass a message to every listener."""
        for listener in self.listeners:
            listener.on_message(self, message)

    def clock_time(self, reading: Reading) -> float | None:
        """When a fresh reading's speech was spoken, in seconds since 1970. None for a recording."""
        if self._live is None:
            return None
        return time.time() - self._live.delay_seconds - (self._samples / SAMPLE_RATE - reading.time)

    def _take(self, block: Floats | Gap) -> list[Reading]:
        length = round(block.seconds * SAMPLE_RATE) if isinstance(block, Gap) else len(block)
        self._samples += length
        if self.paused:
            return self.monitor.skip(length / SAMPLE_RATE, "paused")
        if not isinstance(block, Gap):
            return self.monitor.push(block)
        for listener in self.listeners:
            listener.on_gap(self, block)
        return self.monitor.skip(length / SAMPLE_RATE, block.state)

    def _announce(self, readings: list[Reading]) -> None:
        for reading in readings:
            for listener in self.listeners:
                listener.on_reading(self, reading)
        for listener in self.listeners:
            listener.on_block(self)

    def _follow_microphone(self) -> None:
        if self._live and self._live.name != self._microphone:
            self._microphone = self._live.name
            adapted = adapt(self._model, self.profile, self._microphone) if self.profile else self.monitor.adapted
            self.monitor.switch_model(adapted)
            self.tell(f"The microphone is now {self._microphone}. {adapted.note}".strip())
