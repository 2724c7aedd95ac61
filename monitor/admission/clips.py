"""Admission of a whole recording: for `score`, `calibrate`, `checkin`, and gated models in training."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain

from monitor.admission.probation import FIRST_CREDIT_FRAMES, Probation
from monitor.admission.speaker import SpeakerFilter
from monitor.admission.stage import WINDOW_SECONDS, Admission
from monitor.admission.ticks import Tick, Ticker
from monitor.frontend.chain import describe_clip
from monitor.frontend.frames import NO_FRAMES, Frames, joined
from monitor.frontend.settings import FrontEndSettings
from monitor.units import FRAME_RATE, Floats

NO_SPEECH = "listening"  # the state of a recording that holds none
_CREDIT_SHARE = 0.1  # a short clip holds speech if this share of it does
_LONG_FRAMES = FIRST_CREDIT_FRAMES / _CREDIT_SHARE


class AdmittedSpeech:
    """Iterates over the speech in blocks of 16 kHz samples that a gauge would have read, in bounded memory.

    Afterwards `lack` is the state that says why it deserves no value, if it does not: `NO_SPEECH`, or the fault
    that kept most of it out. `refused_frames` counts the speech that a fault kept out, and `fault` names it.
    """

    def __init__(
        self,
        blocks: Iterable[Floats],
        settings: FrontEndSettings,
        *,
        reads_narrowband: bool,
        speaker_filter: SpeakerFilter | None = None,
    ) -> None:
        self._blocks = blocks
        self._settings = settings
        self._reads_narrowband = reads_narrowband
        self._speaker_filter = speaker_filter
        self.lack: str | None = NO_SPEECH
        self.fault: str | None = None
        self.refused_frames = 0

    def __iter__(self) -> Iterator[Frames]:
        with closing(Ticker(self._settings, bulk=True)) as ticker:
            batches = self._ticks(ticker)
            opening: list[Tick] = []  # whether it is a short clip shows only here
            for ticks in batches:
                opening += ticks
                if opening and opening[-1].time >= _LONG_FRAMES:
                    break
            credit = min(FIRST_CREDIT_FRAMES, _CREDIT_SHARE * opening[-1].time) if opening else 0
            yield from self._admit(chain([opening], batches), credit)

    def whole(self) -> Frames:
        """All of it at once, or nothing if it deserves no value."""
        parts = list(self)
        return NO_FRAMES if self.lack else joined(parts)

    def _ticks(self, ticker: Ticker) -> Iterator[list[Tick]]:
        held = None  # the last block goes in with the end of the stream, so a short clip is one step
        for block in self._blocks:
            if held is not None:
                yield ticker.push(held, wait=False)
            held = block
        if held is not None:
            yield [*ticker.push(held, last=True), ticker.remainder()]

    def _admit(self, batches: Iterable[list[Tick]], credit: float) -> Iterator[Frames]:
        """Frames are final once they have left the window at its old end."""
        admission = Admission(
            round(WINDOW_SECONDS * FRAME_RATE),
            reads_narrowband=self._reads_narrowband,
            speaker_filter=self._speaker_filter,
            first_credit_frames=credit,
        )
        any_speech = Probation(credit)  # also hears what is refused
        parts: list[Frames] = []
        kept = held = 0
        for ticks in batches:
            for tick in ticks:
                decision = admission.decide(tick)
                any_speech.update(tick.time, len(tick.frames), first=True)
                if decision.refusal:
                    self.fault = decision.refusal
                    self.refused_frames += len(tick.frames) + decision.retracted
                parts.append(decision.entered)
                if decision.retracted:
                    parts = [joined(parts)[: -decision.retracted]]
                kept, held = kept + len(decision.entered) - decision.retracted, decision.held
            frames = joined(parts)
            if final := len(frames) - held:
                yield frames[:final]
            parts = [frames[final:]]
        if held:
            yield parts[0]
        if any_speech.passed_time is not None:
            unread = self.refused_frames > kept or admission.probation.passed_time is None or not kept
            self.lack = (self.fault or NO_SPEECH) if unread else None


def frames_for_model(samples: Floats, settings: FrontEndSettings, *, reads_narrowband: bool) -> Frames:
    """What a model is trained and evaluated on: with a gate the admitted speech, and without one every frame."""
    if not settings.gate:
        return describe_clip(samples, settings)
    return AdmittedSpeech([samples], settings, reads_narrowband=reads_narrowband).whole()
