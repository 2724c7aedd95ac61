"""The whole live path: samples in, readings out."""

import weakref
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray

from monitor.audio.convert import Converter
from monitor.errors import SleepgaugeError
from monitor.model.bags import WindowScorer
from monitor.model.file import load_model
from monitor.model.model import Model
from monitor.personal.view import View
from monitor.personal.voiceprint import VoiceJudge
from monitor.stream.alarm import Alarm, AlertSettings
from monitor.stream.reading import Reading
from monitor.stream.screen import Screen, Trust
from monitor.stream.ticks import Tick, Ticker
from monitor.units import FRAME_RATE, SAMPLE_RATE
from monitor.words.window import Window

MIN_SPEECH_SECONDS = 3
MAX_AGE_SECONDS = 300  # older frames leave the window
SILENCE_SECONDS = 15  # after this long without speech there is no value
MAX_HOP_SECONDS = 3600
_PIECE_SECONDS = 8  # a long push is taken in pieces, which bounds memory and keeps openSMILE's thread busy


class Monitor:
    """Turns a stream of samples into one `Reading` for each hop.

    `model` is a path, a loaded model, a profile's `View`, or None for the bundled starter. The window holds
    the last `window_seconds` of speech. Readings do not depend on how the stream is cut into blocks; each is
    returned once the speech up to its `time` has been analysed, 0.2 to 0.8 s later.

    Raises `SleepgaugeError` for a bad model or setting.

    >>> import numpy as np
    >>> with Monitor() as monitor:
    ...     readings = monitor.push(np.zeros(16000, np.int16)) + monitor.flush()
    >>> [(reading.time, reading.value) for reading in readings]
    [(0.5, None), (1.0, None)]
    """

    def __init__(
        self,
        model: str | Path | Model | View | None = None,
        sample_rate: float = SAMPLE_RATE,
        *,
        window_seconds: float = 20.0,
        hop_seconds: float = 0.5,
        alerts: AlertSettings = AlertSettings(),
    ) -> None:
        if not MIN_SPEECH_SECONDS <= window_seconds <= MAX_AGE_SECONDS:
            raise SleepgaugeError(f"Choose a window of {MIN_SPEECH_SECONDS} to {MAX_AGE_SECONDS} s.")
        if not 1 / FRAME_RATE <= hop_seconds <= MAX_HOP_SECONDS:
            raise SleepgaugeError(f"Choose a hop of {1 / FRAME_RATE} to {MAX_HOP_SECONDS} s.")
        if not isinstance(model, View):
            model = View(model if isinstance(model, Model) else load_model(model))
        features, _ = model.model.for_gauge()
        self.window_seconds = window_seconds
        self._sample_rate = sample_rate
        self._hop_frames = round(hop_seconds * FRAME_RATE)
        self._alerts = alerts
        self._converter = Converter(sample_rate)
        self._ticker = Ticker(features, self._hop_frames)
        self._screen = Screen(reads_narrowband=features.settings.reads_narrowband)
        self._window = Window(round(window_seconds * FRAME_RATE), features.quantiser.words_per_frame, features.size)
        self._gap_seconds = 0.0
        weakref.finalize(self, self._ticker.close)  # for a caller who forgets to
        self.switch_view(model)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def level_db(self) -> float:
        """The input level just now, in dB of full scale."""
        return self._ticker.level_db

    def switch_view(self, view: View) -> None:
        """Go on, with an empty window, under another view of the same codebooks."""
        features, system = view.model.for_gauge()
        self.view = view
        self._scorer = WindowScorer(features, system.weights[:, 0], float(system.bias[0]))
        self._alarm = Alarm(self._alerts, view.model.card.scale, view.model.card.range)
        self._screen.judge = VoiceJudge(view.voiceprint) if view.voiceprint else None
        self._clear()

    def push(self, samples: NDArray[Any]) -> list[Reading]:
        """Take (n,) or (n, channels) samples: floats around -1 to 1, or integers of 8 to 32 bits."""
        self._gap_seconds = 0.0
        piece = round(_PIECE_SECONDS * self._sample_rate)
        readings = []
        for start in range(0, len(samples), piece):
            mono = self._converter.push(samples[start : start + piece])
            readings += self._read(self._ticker.push(mono, wait=start + piece > len(samples)))
        return readings

    def skip(self, seconds: float, state: str = "lost_audio") -> list[Reading]:
        """Let time pass with no audio. The readings of that time are in `state`."""
        readings = self.flush() + self._read(self._ticker.skip(round(seconds * SAMPLE_RATE), state))
        self._gap_seconds += seconds
        if self._gap_seconds >= SILENCE_SECONDS:  # who knows what happened meanwhile
            self._clear()
        return readings

    def flush(self) -> list[Reading]:
        """Analyse what is still held back, and return the last readings. The stream may go on afterwards."""
        if not self._ticker.running:
            return []
        tail, self._converter = self._converter.flush(), Converter(self._sample_rate)
        return self._read(self._ticker.push(tail, last=True))

    def close(self) -> None:
        """Stop openSMILE's thread."""
        self._ticker.close()

    def _clear(self) -> None:
        self._retract(len(self._window))
        self._alarm.reset()
        self._trust = Trust()
        self._run_frames = 0  # in the window, and among those that the screen still judges
        self.speaking = False

    def _retract(self, frames: int) -> None:
        self._window.retract(frames)
        self._scorer.forget()

    def _read(self, ticks: list[Tick]) -> list[Reading]:
        return [reading for tick in ticks if (reading := self._take(tick))]

    def _take(self, tick: Tick) -> Reading | None:
        window, least = self._window, MIN_SPEECH_SECONDS * FRAME_RATE
        window.expire(tick.time - MAX_AGE_SECONDS * FRAME_RATE)
        refusal = self._screen.refusal(tick)
        entered = 0 if refusal else len(tick.frames)
        first = len(window) - self._trust.on_probation < min(least, window.capacity_frames // 2)
        if entered:
            window.push(tick.words, tick.time)
        elif refusal and self._run_frames:  # the speech that led to the refusal is already in the window
            self._retract(self._run_frames)
            self._trust.on_probation = max(0, self._trust.on_probation - self._run_frames)
        self._run_frames = 0 if refusal else min(self._run_frames + entered, self._screen.judged_frames)
        if failed := self._trust.update(tick.time, entered, first=first):
            self._retract(failed)
        self.speaking = len(tick.frames) > 0

        recent = tick.time - self._trust.last_speech_time < SILENCE_SECONDS * FRAME_RATE
        state = tick.state or refusal or ("ok" if recent and len(window) >= least else "listening")
        card, seconds = self.view.model.card, len(window) / FRAME_RATE
        value = self._scorer.value(window) if state == "ok" else None
        if not len(window):
            self._alarm.reset()
        alert = self.view.may_alert and self._alarm.update(value, entered / FRAME_RATE)
        if tick.time % self._hop_frames:
            return None
        if value is None:
            return Reading(tick.time / FRAME_RATE, state, card.scale, None, None, None, seconds, False)
        (bottom, top), half = card.range, card.band.half_width(seconds)
        digits = 1 if top - bottom > 50 else 2 if top - bottom > 5 else 4
        value = min(max(value, bottom), top)
        value, low, high = (round(x, digits) for x in (value, max(value - half, bottom), min(value + half, top)))
        return Reading(tick.time / FRAME_RATE, state, card.scale, value, low, high, seconds, alert)
