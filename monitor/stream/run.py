"""One run of the gauge: a source through a monitor, to listeners. It knows no terminal."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime

from monitor.admission.speaker import SpeakerFilter
from monitor.admission.stage import WINDOW_SECONDS, Decision
from monitor.audio.source import Gap, LiveSource, Source, take
from monitor.errors import checked_number
from monitor.personal.profile import Profile
from monitor.shifts.log import Moment
from monitor.stream.alarm import AlertSettings
from monitor.stream.monitor import HOP_SECONDS, ModelChoice, Monitor, as_adapted
from monitor.stream.personal import PersonalRun
from monitor.stream.reading import Reading
from monitor.stream.take import Take
from monitor.units import SAMPLE_RATE, Floats

_LONGEST_SECONDS = 1e9


@dataclass(frozen=True)
class RunSettings:
    """`duration_seconds` ends a run early, and `start` is when a recording was made.

    With `learn`, a profile that has a baseline keeps a summary of the day's first speech. With `any_voice`, its
    speaker filter is off. The rest is as for `Monitor`.
    """

    window_seconds: float = WINDOW_SECONDS
    hop_seconds: float = HOP_SECONDS
    alerts: AlertSettings = AlertSettings()
    duration_seconds: float | None = None
    start: datetime | None = None
    learn: bool = False
    any_voice: bool = False
    bulk: bool = False

    def __post_init__(self) -> None:
        if self.duration_seconds is not None:
            checked_number(self.duration_seconds, "a duration in seconds", 0.01, _LONGEST_SECONDS)


class Listener:
    """Follows a run. Override what you need, and return soon: the stream waits meanwhile."""

    def on_start(self, run: Run) -> None:
        """Before the first block."""

    def on_reading(self, run: Run, reading: Reading) -> None:
        """For each hop."""

    def on_moment(self, run: Run, moment: Moment) -> None:
        """At least twice for each second of audio, whatever the hop: for exact sums."""

    def on_alert(self, run: Run, reading: Reading) -> None:
        """Once for each alert, as it starts, even between hops."""

    def on_gap(self, run: Run, gap: Gap) -> None:
        """For audio that the source has lost."""

    def on_block(self, run: Run) -> None:
        """After each block of the source, and its readings."""

    def on_message(self, run: Run, message: str) -> None:
        """Something that the user should know. It may come from another thread."""

    def on_end(self, run: Run) -> None:
        """However the run has ended. Listeners end in reverse order."""


class Run:
    """Reads a source of 16 kHz blocks, such as a `Recording` or an open `Microphone`.

    With a `profile`, the model is adapted to it, and again whenever that or the microphone changes. `paused` may
    be set at any time, and so may `keeping`: while that is false, nothing is learnt. A `take` gathers the speech
    that is admitted. Raises `SleepgaugeError` for a bad model, profile or setting.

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
        self._samples = 0  # of stream so far, gaps included
        adapted, self._personal = as_adapted(model), None
        if profile:
            self._personal = PersonalRun(adapted.model, profile, learn=settings.learn, any_voice=settings.any_voice)
            adapted = self._personal.adapt(self._microphone, self._clock_at(0))
        self.monitor = Monitor(
            adapted,
            window_seconds=settings.window_seconds,
            hop_seconds=settings.hop_seconds,
            alerts=settings.alerts,
            speaker_filter=speaker_filter,
            match_gain=self._live is not None,
            bulk=settings.bulk,
        )
        self._ticks: list[tuple[Decision, Moment, Reading | None]] = []
        self.monitor.on_tick = lambda *tick: self._ticks.append(tick)
        self.paused = False
        self.keeping = settings.learn
        self.take: Take | None = None
        self.finished = False  # whether the source or the duration came to its end
        self._stopping = False

    @property
    def is_recording(self) -> bool:
        return self._live is None

    @property
    def mutes_everyone(self) -> bool:
        """Whether the speaker filter has turned away nearly all speech for a minute."""
        return self._personal is not None and self._personal.mutes_everyone

    def run(self) -> None:
        """Go on until the source or the duration ends, or `stop` is called."""
        seconds = self.settings.duration_seconds
        with self.monitor, ExitStack() as endings:
            for listener in self.listeners:
                listener.on_start(self)
                endings.callback(listener.on_end, self)
            if self._personal:
                endings.callback(self._personal.finish, self.tell)
            if self.monitor.alert_note:
                self.tell(self.monitor.alert_note)
            for block in take(self.source, seconds) if seconds else self.source:
                self._announce(self._take(block))
                if self._stopping:
                    return
                self._keep_up()
            self.finished = True
            self._announce(self.monitor.flush())

    def confirm_speaker(self) -> None:
        """Say that the voice which is being turned away is the profile's owner."""
        if self._personal and self.monitor.voice_filter:
            self._personal.confirm(self.monitor.voice_filter)
            self.tell("Listening to this voice as yours.")

    def refresh(self) -> None:
        """Read the profile again after the present block, without waiting to notice its change."""
        if self._personal:
            self._personal.outdated = True

    def stop(self) -> None:
        """End the run after the present block. Any thread may call it."""
        self._stopping = True

    def tell(self, message: str) -> None:
        """Pass a message to every listener."""
        for listener in self.listeners:
            listener.on_message(self, message)

    def clock_time(self, stream_seconds: float) -> float | None:
        """When a recent time of the stream was, in seconds since 1970. None for a recording with no `start`."""
        return self._clock_at(stream_seconds) if self._live or self.settings.start else None

    def _clock_at(self, stream_seconds: float) -> float:
        if self._live:
            return time.time() - self._live.delay_seconds - (self._samples / SAMPLE_RATE - stream_seconds)
        return self.settings.start.timestamp() + stream_seconds if self.settings.start else time.time()

    def _with_clock(self, reading: Reading) -> Reading:
        if (moment := self.clock_time(reading.time)) is None:
            return reading
        return replace(reading, clock=datetime.fromtimestamp(moment).astimezone().isoformat(timespec="milliseconds"))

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
        ticks, self._ticks = self._ticks, []
        for decision, moment, alert in ticks:
            if self.take:
                self.take.hear(decision)
            if self._personal:
                self._personal.count_refusals(decision, self.tell)
                if self.keeping:
                    self._personal.learn(decision, self._clock_at(moment.time), self.tell, alert=bool(alert))
            for listener in self.listeners:
                listener.on_moment(self, moment)
                if alert:
                    listener.on_alert(self, self._with_clock(alert))
        for reading in map(self._with_clock, readings):
            for listener in self.listeners:
                listener.on_reading(self, reading)
        for listener in self.listeners:
            listener.on_block(self)

    def _keep_up(self) -> None:
        """With another microphone, a changed profile or a new day."""
        moved = self._live is not None and self._live.name != self._microphone
        seconds, before = self._samples / SAMPLE_RATE, self.monitor.adapted
        if not moved and not (self._personal and self._personal.is_outdated(seconds, self.tell)):
            return
        self._microphone = self._live.name if self._live else None
        adapted = (
            self._personal.adapt(self._microphone, self._clock_at(seconds), self.tell) if self._personal else before
        )
        self.monitor.switch_model(adapted, keep_window=not moved)
        news = [f"The microphone is now {self._microphone}."] if moved else []
        if news or adapted.note != before.note:
            self.tell(" ".join(filter(None, [*news, adapted.note, self.monitor.alert_note])))
