"""A reading, and the states that it can be in."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """The gauge at one hop. `value`, `low` and `high` are None unless `state` is "ok".

    `time` is seconds of stream, and `speech` the seconds of speech in the window.
    """

    time: float
    state: str
    scale: str
    value: float | None
    low: float | None
    high: float | None
    speech: float
    alert: bool


# Every state but "ok": its cause and its mend.
STATES = {
    "listening": "Listening. A reading needs 3 s of speech.",
    "paused": "Paused. Nothing is analysed.",
    "no_signal": "Only zeros arrive. Unmute the microphone, and allow this terminal to use it.",
    "no_device": "The microphone is gone or has stalled. It reopens when it returns.",
    "lost_audio": "Audio was lost: the computer or the reader of the output fell behind.",
    "clipping": "The input is clipping. Lower the microphone's gain.",
    "noisy": "Too much noise to read the voice. Move closer, or somewhere quieter.",
    "narrowband": "Telephone or Bluetooth bandwidth, which this model cannot read. Use another microphone.",
    "other_voice": "This sounds like someone else, so it is left out.",
}
