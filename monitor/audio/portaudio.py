"""The one place that talks to PortAudio, and turns its errors into ours."""

import shutil
import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from monitor.errors import SleepgaugeError

_MAX_REAL_CHANNELS = 8  # sound servers claim 32 or 64, and only copy two into them
_SOUND_SERVERS = ("default", "pulse", "pipewire")


@dataclass(frozen=True)
class Device:
    index: int
    name: str
    channels: int
    sample_rate: int
    is_default: bool


def library() -> Any:
    """sounddevice, imported only now: importing it touches the hardware."""
    try:
        import sounddevice
    except OSError:
        raise SleepgaugeError(
            "PortAudio is not installed. On Debian or Ubuntu, run: sudo apt install libportaudio2"
        ) from None
    return sounddevice


def input_devices() -> list[Device]:
    sounddevice, default = library(), None
    with suppress(sounddevice.PortAudioError, ValueError):
        default = sounddevice.query_devices(kind="input")["index"]
    devices = [
        Device(at, found["name"], found["max_input_channels"], round(found["default_samplerate"]), at == default)
        for at, found in enumerate(sounddevice.query_devices())
        if found["max_input_channels"]
    ]
    if not devices:
        raise SleepgaugeError("No microphone was found. Connect one, or try: sleepgauge demo")
    return devices


def find_device(wanted: str | None) -> Device:
    """The default microphone, or the one with this number, name or part of a name."""
    devices = sorted(input_devices(), key=lambda device: not device.is_default)
    if wanted is None:
        return devices[0]
    matches = [device for device in devices if wanted in (device.name, str(device.index))]
    matches = matches or [device for device in devices if wanted.casefold() in device.name.casefold()]
    names = sorted({device.name for device in matches})
    if len(names) != 1:
        cause = f"matches {' and '.join(names)}" if names else "is no microphone's name"
        raise SleepgaugeError(f"'{wanted}' {cause}. Choose one from: sleepgauge devices")
    return matches[0]


def open_stream(device: Device, block_seconds: float, callback: Callable[[int], Callable[..., None]]) -> Any:
    """A running stream in the first format that the device takes. `callback` is given its rate."""
    sounddevice, cause = library(), ""
    widest = device.channels if device.channels <= _MAX_REAL_CHANNELS else 2
    for rate in dict.fromkeys((device.sample_rate, 48_000, 44_100, 16_000)):
        for channels in dict.fromkeys((widest, min(2, widest), 1)):
            stream = None
            try:
                stream = sounddevice.InputStream(
                    device=device.index,
                    samplerate=rate,
                    channels=channels,
                    dtype="float32",
                    blocksize=round(block_seconds * rate),
                    callback=callback(rate),
                )
                stream.start()
                return stream
            except sounddevice.PortAudioError as error:
                cause = cause or str(error.args[0])
                if stream is not None:
                    stream.close()
    raise SleepgaugeError(
        f"Cannot open the microphone '{device.name}' ({cause}). Close programs that hold it, or use --device."
    )


def rescan() -> None:
    """PortAudio lists devices once, so it is started again to see one that has come back."""
    sounddevice = library()
    with suppress(sounddevice.PortAudioError):
        sounddevice._terminate()
    try:
        sounddevice._initialize()
    except sounddevice.PortAudioError as error:
        raise SleepgaugeError(f"PortAudio could not start again ({error}).") from None


def identify(name: str) -> str | None:
    """What a profile remembers of a microphone. On Linux, "default" stands for whichever source is chosen.

    None if the sound server does not answer just now.
    """
    if name not in _SOUND_SERVERS or not shutil.which("pactl"):
        return name
    try:
        answer = subprocess.run(["pactl", "get-default-source"], capture_output=True, timeout=1, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return answer.stdout.decode(errors="replace").strip() or None
