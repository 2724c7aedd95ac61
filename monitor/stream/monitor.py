"""The whole live path: samples in, readings out."""

import weakref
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
from monitor.frontend.frames import joined
from monitor.model.file import load_model
from monitor.model.model import Model
from monitor.personal.adapted import AdaptedModel
from monitor.stream.alarm import Alarm, AlertSettings
from monitor.stream.ownership import Ownership
from monitor.stream.reading import GAP_STATES, Reading
from monitor.units import FRAME_RATE, SAMPLE_RATE

HOP_SECONDS = 0.5  # unless the user chooses another
MAX_HOP_SECONDS = 3600
_LONGEST_GAP_SECONDS = 1e9
_PIECE_SECONDS = 8  # a long push is taken in pieces, which bounds memory and keeps openSMILE's thread busy

ModelChoice = str | Path | Model | AdaptedModel | None


def as_adapted(model: ModelChoice) -> AdaptedModel:
    if isinstance(model, AdaptedModel):
        return model
    if not isinstance(model, str | Path | Model | None):
        raise SleepgaugeError(f"{model!r} is no model. Give a path, a loaded model, or None for the starter.")
    return AdaptedModel(model if isinstance(model, Model) else load_model(model))


class Monitor:
    """Turns a stream of samples into one `Reading` for each hop.

    `model` is a path, a loaded model, an `AdaptedModel`, or None for the bundled starter. The window holds
    the last `window_seconds` of speech. A `speaker_filter` takes the place of the adapted model's own.

    Readings do not depend on how the stream is cut into blocks; each is returned once the speech up to its
    `time` has been analysed, 0.2 to 0.8 s later. Threads that share a monitor take turns.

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
    ) -> None:
        self.window_seconds = checked_number(window_seconds, "a window's seconds", MIN_SPEECH_SECONDS, MAX_AGE_SECONDS)
        hop_seconds = checked_number(hop_seconds, "a hop's seconds", 1 / FRAME_RATE, MAX_HOP_SECONDS)
        adapted = as_adapted(model)
        self._front_end = adapted.model.for_gauge().front_end
        self._sample_rate = sample_rate
        self._hop_frames = round(hop_seconds * FRAME_RATE)
        self._alerts = alerts
        self._speaker_filter = speaker_filter
        self._converter = Converter(sample_rate)
        self._ticker = Ticker(self._front_end, self._hop_frames)
        self._gap_seconds = 0.0
        self._ownership = Ownership()
        weakref.finalize(self, self._ticker.close)  # for a caller who forgets to
        self.switch_model(adapted)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def level_db(self) -> float:
        """The input level just now, in dB of full scale."""
        return self._ticker.level_db

    def switch_model(self, adapted: AdaptedModel) -> None:
        """Go on, with an empty window, under another model with the same front end."""
        with self._ownership:
            if adapted.model.for_gauge().front_end != self._front_end:
                raise SleepgaugeError("That model has another front end. Make a new Monitor for it.")
            self._alarm = Alarm(self._alerts, adapted.model.card.scale, adapted.model.card.range)
            self.adapted = adapted
            self._clear()

    def push(self, samples: NDArray[Any]) -> list[Reading]:
        """Take (n,) or (n, channels) samples: floats around -1 to 1, or integers of 8 to 32 bits."""
        samples, piece = as_samples(samples), round(_PIECE_SECONDS * self._sample_rate)
        readings = []
        with self._ownership:
            for start in range(0, len(samples), piece):
                self._gap_seconds = 0.0
                mono = self._converter.push(samples[start : start + piece])
                readings += self._read(self._ticker.push(mono, wait=start + piece > len(samples)))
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
                self._clear()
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
        return self._read(self._ticker.push(tail, last=True))

    def _clear(self) -> None:
        model, new_filter = self.adapted.model, self.adapted.new_speaker_filter
        capacity = round(self.window_seconds * FRAME_RATE)
        self._admission = Admission(
            capacity,
            reads_narrowband=model.for_gauge().reads_narrowband,
            speaker_filter=self._speaker_filter or (new_filter() if new_filter else None),
        )
        self._features = model.running
        self._windows = [features.window(capacity) for features in self._features]
        self._alarm.reset()
        self.speaking = False

    def _read(self, ticks: list[Tick]) -> list[Reading]:
        if not ticks:
            return []
        self.speaking = len(ticks[-1].frames) > 0
        decisions = [self._admission.decide(tick) for tick in ticks]
        entered = joined([decision.entered for decision in decisions])  # encoding is quickest in bulk
        encoded = [features.encode(entered) if len(entered) else entered.values for features in self._features]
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
            if reading := self._reading(decision):
                readings.append(reading)
            start = stop
        return readings

    def _reading(self, decision: Decision) -> Reading | None:
        """None between hops."""
        model, time, seconds = self.adapted.model, decision.time / FRAME_RATE, decision.held / FRAME_RATE
        value = None
        if decision.state == "ok":
            value = model.unclipped_value([window.vector() for window in self._windows])
        if not decision.held:
            self._alarm.reset()
        alert = self.adapted.may_alert and self._alarm.update(value, len(decision.entered) / FRAME_RATE)
        if decision.time % self._hop_frames:
            return None
        if value is None:
            return Reading(time, decision.state, model.card.scale, None, None, None, seconds, False)
        (bottom, top), half = model.card.range, model.card.band.half_width(seconds)
        digits = 1 if top - bottom > 50 else 2 if top - bottom > 5 else 4
        value = min(max(value, bottom), top)
        value, low, high = (round(x, digits) for x in (value, max(value - half, bottom), min(value + half, top)))
        return Reading(time, decision.state, model.card.scale, value, low, high, seconds, alert)
