"""The whole live path: samples in, readings out."""

import weakref
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray

from monitor.admission.speaker import SpeakerFilter
from monitor.admission.stage import (
    MAX_AGE_SECONDS,
    MIN_SPEECH_SECONDS,
    SILENCE_SECONDS,
    WINDOW_SECONDS,
    Admission,
    Decision,
)
from monitor.admission.ticks import Tick, Ticker
from monitor.audio.convert import Converter, as_samples
from monitor.errors import SleepgaugeError, checked_number
from monitor.features.markers import MarkerFeatures, Markers
from monitor.features.running import RunningFeatures
from monitor.frontend.frames import joined
from monitor.model.file import load_model
from monitor.model.model import Model
from monitor.personal.adapted import AdaptedModel
from monitor.personal.voice_filter import VoiceFilter
from monitor.shifts.log import Moment
from monitor.stream.alarm import Alarm, AlertSettings
from monitor.stream.gain import GainMatcher
from monitor.stream.ownership import Ownership
from monitor.stream.reading import GAP_STATES, Reading, verdict_of
from monitor.units import FRAME_RATE, SAMPLE_RATE, Floats

HOP_SECONDS = 0.5  # unless the user chooses another
MAX_HOP_SECONDS = 3600
_LONGEST_GAP_SECONDS = 1e9
_PIECE_SECONDS = 8  # a long push is taken in pieces, which bounds memory and keeps openSMILE's thread busy
_GAIN_PIECE_SECONDS = 0.25  # the gain can change only between pieces

type ModelChoice = str | Path | Model | AdaptedModel | None


def as_adapted(model: ModelChoice) -> AdaptedModel:
    if isinstance(model, AdaptedModel):
        return model
    if not isinstance(model, str | Path | Model | None):
        raise SleepgaugeError(f"{model!r} is no model. Give a path, a loaded model, or None for the starter.")
    return AdaptedModel(model if isinstance(model, Model) else load_model(model))


class Monitor:
    """Turns a stream of samples into one `Reading` for each hop.

    `model` is a path, a loaded model, an `AdaptedModel`, or None for the bundled starter. The window holds
    the last `window_seconds` of speech. A `speaker_filter` takes the place of the adapted model's own. With
    `match_gain`, speech is brought to the level of the corpus of a model that has no level normalisation.

    Readings do not depend on how the stream is cut into blocks; each is returned once the speech up to its
    `time` has been analysed, 0.2 to 0.8 s later. Threads that share a monitor take turns.
    In `bulk` it uses every core, and readings come minutes of audio later.

    Raises `SleepgaugeError` for a bad model, setting or argument, and for any use in a forked child.

    >>> import numpy as np
    >>> with Monitor() as monitor:
    ...     readings = monitor.push(np.zeros(16000, np.int16)) + monitor.flush()
    >>> [(reading.time, reading.value) for reading in readings]
    [(0.5, None), (1.0, None)]
    """

    def __init__(
        self,
        model: ModelChoice = None,
        sample_rate: float = SAMPLE_RATE,
        *,
        window_seconds: float = WINDOW_SECONDS,
        hop_seconds: float = HOP_SECONDS,
        alerts: AlertSettings = AlertSettings(),
        speaker_filter: SpeakerFilter | None = None,
        match_gain: bool = False,
        bulk: bool = False,
    ) -> None:
        self.window_seconds = checked_number(window_seconds, "a window's seconds", MIN_SPEECH_SECONDS, MAX_AGE_SECONDS)
        hop_seconds = checked_number(hop_seconds, "a hop's seconds", 1 / FRAME_RATE, MAX_HOP_SECONDS)
        adapted = as_adapted(model)
        self._front_end = adapted.model.for_gauge().front_end
        self._sample_rate = sample_rate
        self._hop_frames = round(hop_seconds * FRAME_RATE)
        self._alarm = Alarm(alerts, adapted)
        self._unshown: Reading | None = None  # the start of an alert since the last hop
        self.on_tick: Callable[[Decision, Moment, Reading | None], None] | None = None  # and an alert's first reading
        self._judged_time = 0
        self._speaker_filter = speaker_filter
        self._converter = Converter(sample_rate)
        self._ticker = Ticker(self._front_end, self._hop_frames, bulk=bulk and not match_gain)
        self._gap_seconds = 0.0
        self._match_gain = match_gain
        self._ownership = Ownership()
        weakref.finalize(self, self._ticker.close)  # for a caller who forgets to
        self.adapted = adapted
        self._start_afresh()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def level_db(self) -> float:
        """The input level just now, in dB of full scale."""
        return self._ticker.level_db - (self._gain.gain_db if self._gain else 0)

    def switch_model(self, adapted: AdaptedModel, *, keep_window: bool = False) -> None:
        """Go on under another model with the same front end. Only one with the same features can keep the window."""
        with self._ownership:
            if adapted.model.for_gauge().front_end != self._front_end:
                raise SleepgaugeError("That model has another front end. Make a new Monitor for it.")
            self._alarm.tune(adapted)
            keep_window &= adapted.model.running == self._features[:-1]
            self.adapted = adapted
            if not keep_window:
                self._start_afresh()
            elif adapted.voiceprint and self.voice_filter:
                self.voice_filter.voiceprint = adapted.voiceprint
            else:
                self._admission.speaker_filter = self._new_speaker_filter()

    @property
    def alert_note(self) -> str:
        """Why an alert setting does not apply, if one does not."""
        return self._alarm.note

    @property
    def alert_threshold(self) -> float | None:
        """None while there can be no alert."""
        return self._alarm.threshold

    def push(self, samples: NDArray[Any]) -> list[Reading]:
        """Take (n,) or (n, channels) samples: floats around -1 to 1, or integers of 8 to 32 bits."""
        samples, readings = as_samples(samples), []
        with self._ownership:
            piece = round((_GAIN_PIECE_SECONDS if self._gain else _PIECE_SECONDS) * self._sample_rate)
            for start in range(0, len(samples), piece):
                self._gap_seconds = 0.0
                mono = self._converter.push(samples[start : start + piece])
                readings += self._read(self._tick(mono, wait=bool(self._gain) or start + piece > len(samples)))
        return readings

    def skip(self, seconds: float, state: str = "lost_audio") -> list[Reading]:
        """Let time pass with no audio. The readings of that time are in `state`."""
        seconds = checked_number(seconds, "the seconds of a gap", 0, _LONGEST_GAP_SECONDS)
        if state not in GAP_STATES:
            raise SleepgaugeError(f"{state!r} is not the state of a gap. Choose from: {', '.join(GAP_STATES)}.")
        with self._ownership:
            readings = self._flush() + self._read(self._ticker.skip(round(seconds * SAMPLE_RATE), state))
            self._gap_seconds += seconds
            if self._gap_seconds >= SILENCE_SECONDS > self._gap_seconds - seconds:  # who knows what happened meanwhile
                self._empty_window()
        return readings

    def flush(self) -> list[Reading]:
        """Analyse what is still held back, and return the last readings. The stream may go on afterwards."""
        with self._ownership:
            return self._flush()

    def close(self) -> None:
        """Stop openSMILE's thread, once any call in another thread has returned."""
        if not self._ownership.is_inherited:
            with self._ownership:
                self._ticker.close()

    def _flush(self) -> list[Reading]:
        if not self._ticker.running:
            return []
        tail, self._converter = self._converter.flush(), Converter(self._sample_rate)
        return self._read(self._tick(tail, last=True))

    def _tick(self, samples: Floats, *, wait: bool = True, last: bool = False) -> list[Tick]:
        if self._gain is None:
            return self._ticker.push(samples, wait=wait, last=last)
        amplified = self._gain.amplify(samples, self._ticker.samples)
        return [self._gain.hear(tick) for tick in self._ticker.push(amplified, wait=wait, last=last)]

    def _new_speaker_filter(self) -> SpeakerFilter | None:
        voiceprint = None if self._speaker_filter else self.adapted.voiceprint
        self.voice_filter: VoiceFilter | None = VoiceFilter(voiceprint) if voiceprint else None
        return self._speaker_filter or self.voice_filter

    def _start_afresh(self) -> None:
        model = self.adapted.model
        corpus_rms = model.running[0].corpus_rms if self._match_gain else None
        self._gain = GainMatcher(corpus_rms) if corpus_rms else None
        self._features: tuple[RunningFeatures, ...] = (*model.running, MarkerFeatures.beside(model.for_gauge()))
        self._new_speaker_filter()
        self._empty_window()

    def _empty_window(self) -> None:
        capacity = round(self.window_seconds * FRAME_RATE)
        self._admission: Admission = Admission(
            capacity,
            reads_narrowband=self.adapted.model.for_gauge().reads_narrowband,
            speaker_filter=self._speaker_filter or self.voice_filter,
        )
        self._windows = [features.window(capacity) for features in self._features]
        self.speaking = False

    def _read(self, ticks: list[Tick]) -> list[Reading]:
        if not ticks:
            return []
        self.speaking = len(ticks[-1].frames) > 0
        decisions = [self._admission.decide(tick) for tick in ticks]
        entered = joined([decision.entered for decision in decisions])  # encoding is quickest in bulk
        encoded = [kind.encode_on_all_cores(entered) if len(entered) else entered.values for kind in self._features]
        readings, start = [], 0
        for decision in decisions:
            stop = start + len(decision.entered)
            for window, rows in zip(self._windows, encoded, strict=True):
                if decision.evicted:
                    window.evict(decision.evicted)
                if stop > start:
                    window.push(rows[start:stop])
                if decision.retracted:
                    window.retract(decision.retracted)
            readings += self._judge(decision)
            start = stop
        return readings

    def _judge(self, decision: Decision) -> list[Reading]:
        """The reading, if a hop ends here. An alert that came and went since the last hop stands in for it."""
        value = None
        if decision.state == "ok":
            value = self.adapted.model.unclipped_value([window.vector() for window in self._windows[:-1]])
        was_active = self._alarm.active
        active = self._alarm.update(value, len(decision.entered) / FRAME_RATE, decision.time / FRAME_RATE)
        moment = self._moment(decision, value, alert=active)
        started = self._reading(decision, moment) if active and not was_active else None
        self._unshown = self._unshown or started
        if self.on_tick:
            self.on_tick(decision, moment, started)
        if decision.time % self._hop_frames:
            return []
        unshown, self._unshown = self._unshown, None
        if unshown and not active:
            return [replace(unshown, time=moment.time)]
        return [self._reading(decision, moment)]

    def _moment(self, decision: Decision, value: float | None, *, alert: bool) -> Moment:
        card, low, high = self.adapted.model.card, None, None
        if value is not None:
            (bottom, top), half = card.range, card.band.half_width(decision.held / FRAME_RATE)
            digits = 1 if top - bottom > 50 else 2 if top - bottom > 5 else 4
            value = min(max(value, bottom), top)
            value, low, high = (round(x, digits) for x in (value, max(value - half, bottom), min(value + half, top)))
        time, seconds = decision.time / FRAME_RATE, (decision.time - self._judged_time) / FRAME_RATE
        self._judged_time, speech = decision.time, (len(decision.entered) - decision.retracted) / FRAME_RATE
        return Moment(
            time, seconds, decision.state, speech, card.scale, self.adapted.calibrated, value, low, high, alert
        )

    def _reading(self, decision: Decision, moment: Moment) -> Reading:
        verdict, markers, low, high = None, None, moment.low, moment.high
        if low is not None and high is not None:
            verdict = verdict_of(moment.scale, low, high, alert=moment.alert, calibrated=moment.calibrated)
            markers = Markers.of_vector(self._windows[-1].vector())
        figures = moment.value, low, high, decision.held / FRAME_RATE
        return Reading(
            moment.time, moment.state, moment.scale, *figures, moment.alert, verdict, moment.calibrated, markers
        )
