"""A reading, and the states that it can be in."""

from dataclasses import dataclass
from typing import Literal

from monitor.features.markers import Markers
from monitor.model.scales import Scale

type Verdict = Literal["drowsy", "usual", "lively", "unsure"]


@dataclass(frozen=True)
class Reading:
    """The gauge at one hop. `value`, `low`, `high`, `verdict` and `markers` are None unless `state` is "ok".

    `time` is seconds of stream, and `speech` the seconds of speech in the window. `alert` stays on through
    pauses. `clock` is the time of day in ISO 8601, where a `Run` knows it.
    """

    time: float
    state: str
    scale: Scale
    value: float | None
    low: float | None
    high: float | None
    speech: float
    alert: bool
    verdict: Verdict | None = None
    calibrated: bool = False
    markers: Markers | None = None
    clock: str | None = None


def verdict_of(scale: Scale, low: float, high: float, *, alert: bool, calibrated: bool) -> Verdict:
    """It never says more than the whole band supports, and during an alert nothing but "drowsy"."""
    traits = scale.traits
    if alert:
        return "drowsy"
    if traits.middle is None:
        return "unsure"
    margin = traits.word_margin * (high - low)
    if low > traits.middle + margin or high < traits.middle - margin:
        return "drowsy" if low > traits.middle else "lively"
    return "usual" if calibrated and traits.is_relative and low <= traits.middle <= high else "unsure"


# Every state but "ok": its cause and its fix.
STATES = {
    "listening": "Listening. A reading needs 3 s of speech.",
    "paused": "Paused. Nothing is analysed.",
    "no_signal": "Only zeros arrive. Unmute the microphone, and allow this terminal to use it.",
    "no_device": "The microphone is gone or has stalled. It reopens when it returns.",
    "lost_audio": "Audio was lost: the computer or the reader of the output fell behind.",
    "clipping": "The input is clipping. Lower the microphone's gain.",
    "noisy": "Too much noise to read the voice. Move closer, or somewhere quieter.",
    "narrowband": "Telephone or Bluetooth bandwidth, which this model cannot read. Use another microphone.",
    "distorted": "The voice is too heavily processed to read. Turn down the microphone's noise gate or compressor.",
    "other_voice": "This sounds like someone else, so it is left out.",
}
# Where the advice for a microphone does not fit a recording.
_STATES_OF_A_RECORDING = {
    "no_signal": "The recording is muted or silent here.",
    "clipping": "The recording is clipped. Use one that was made at a lower level.",
    "noisy": "Too much noise to read the voice. Use a cleaner recording.",
    "narrowband": "Telephone or Bluetooth bandwidth, which this model cannot read. Use a wideband recording.",
    "distorted": "The voice is too heavily processed to read. Use a recording without a noise gate or compressor.",
}
GAP_STATES = ("lost_audio", "no_device", "no_signal", "paused")  # those of time without audio


def advice(state: str, *, is_recording: bool) -> str:
    """The cause of a state, and its fix."""
    return _STATES_OF_A_RECORDING.get(state, STATES[state]) if is_recording else STATES[state]
