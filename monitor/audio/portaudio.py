"""The one place that talks to PortAudio, and turns its errors into ours."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from monitor.audio import soundserver
from monitor.errors import SleepgaugeError

_MAX_REAL_CHANNELS = 8  # sound servers claim 32 or 64, and only copy two into them


@dataclass(frozen=True)
class Device:
    """`number` is what users type, and `index` what PortAudio opens. They differ for a sound server's source."""

    number: int
    index: int
    name: str
    channels: int
    sample_rate: int
    host_api: str
    is_default: bool
    is_host_default: bool
    on_sound_server: bool = False
    description: str = ""


def library() -> Any:
    """sounddevice, imported only now: importing it touches the hardware."""
    try:
        import sounddevice
    except OSError:
        raise SleepgaugeError(
            "PortAudio is not installed. On Debian or Ubuntu, run: sudo apt install libportaudio2"
        ) from None
    except Exception as error:  # a PortAudioError, whose class went with the failed import
        raise SleepgaugeError(
            f"PortAudio could not start ({error}). Restart the sound system, or try: sleepgauge demo"
        ) from None
    return sounddevice


def input_devices() -> list[Device]:
    """Every input, under every host API that offers it."""
    sounddevice, default = library(), None
    with suppress(sounddevice.PortAudioError, ValueError):
        default = sounddevice.query_devices(kind="input")["index"]
    host_apis = sounddevice.query_hostapis()
    devices = [
        Device(
            number=index,
            index=index,
            name=found["name"],
            channels=found["max_input_channels"],
            sample_rate=round(found["default_samplerate"]),
            host_api=host_apis[found["hostapi"]]["name"],
            is_default=index == default,
            is_host_default=index == host_apis[found["hostapi"]]["default_input_device"],
        )
        for index, found in enumerate(sounddevice.query_devices())
        if found["max_input_channels"]
    ]
    if not devices:
        raise SleepgaugeError("No microphone was found. Connect one, or try: sleepgauge demo")
    return devices


def open_stream(device: Device, block_seconds: float, callback: Callable[[int], Callable[..., None]]) -> Any:
    """A running stream in the first format that the device takes. `callback` is given its rate."""
    sounddevice, cause = library(), ""
    widest = device.channels if device.channels <= _MAX_REAL_CHANNELS else 2
    for rate in dict.fromkeys((device.sample_rate, 48_000, 44_100, 16_000)):
        for channels in dict.fromkeys((widest, min(2, widest), 1)):
            stream = None
            try:
                with soundserver.recording_from(device.name if device.on_sound_server else None):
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
