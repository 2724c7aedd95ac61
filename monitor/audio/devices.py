"""The microphones, each once and under one name."""

from dataclasses import replace

from monitor.audio import portaudio, soundserver
from monitor.audio.portaudio import Device
from monitor.errors import SleepgaugeError

# Windows offers each microphone through four host APIs. This one gives whole names, and no stand-ins.
_WINDOWS_HOST_API = "Windows WASAPI"
_CUT_NAME_LENGTH = 31  # of the names that MME gives


def same_microphone(one: str, other: str) -> bool:
    """Whether two names are one microphone's. On Windows, either may have been cut short."""
    shorter, longer = sorted((one, other), key=len)
    return shorter.rstrip() in (longer.rstrip(), longer[:_CUT_NAME_LENGTH].rstrip())


def list_microphones() -> list[Device]:
    """What `sleepgauge devices` shows."""
    return _distinct(portaudio.input_devices())


def find_microphone(wanted: str | None) -> Device:
    """The default microphone, or the one with this number, name or part of a name."""
    every = portaudio.input_devices()
    if wanted is None:  # a sound server's own device follows the server's choice from moment to moment
        return min(_of_one_host_api(every), key=lambda device: not device.is_default)
    listed = _distinct(every)
    exact = [device for device in (*listed, *every) if wanted in (device.name, str(device.number))]
    if exact and exact[0] in listed:
        return exact[0]
    if exact:  # a listed microphone under another host API, or a stand-in such as "default"
        matches = [device for device in listed if same_microphone(device.name, exact[0].name)] or exact[:1]
    else:
        matches = [one for one in listed if wanted.casefold() in f"{one.name}\n{one.description}".casefold()]
    names = sorted({device.name for device in matches})
    if len(names) != 1:
        cause = f"matches {' and '.join(names)}" if names else "is no microphone's name"
        raise SleepgaugeError(f"'{wanted}' {cause}. Choose one from: sleepgauge devices")
    return matches[0]


def identify(device: Device) -> str | None:
    """The name under which a profile knows a microphone. None if the sound server does not answer just now."""
    if device.name in soundserver.DEVICE_NAMES and soundserver.installed():
        return soundserver.default_source()
    return device.name


def is_unplugged(device: Device) -> bool:
    """A sound server hands the stream of a lost source to another one without a word, so it has to be asked."""
    sources = soundserver.sources() if device.on_sound_server else {}
    return bool(sources) and device.name not in sources


def _of_one_host_api(devices: list[Device]) -> list[Device]:
    preferred = [device for device in devices if device.host_api == _WINDOWS_HOST_API]
    return [replace(device, is_default=device.is_host_default) for device in preferred] or devices


def _distinct(every: list[Device]) -> list[Device]:
    devices = _of_one_host_api(every)
    servers = [device for name in soundserver.DEVICE_NAMES for device in devices if device.name == name]
    if not servers or not (sources := soundserver.sources()):
        return devices
    default = soundserver.default_source() if any(device.is_default for device in servers) else None
    server = replace(servers[0], on_sound_server=True)
    return [device for device in devices if device not in servers] + [
        replace(server, number=number, name=name, description=description, is_default=name == default)
        for number, (name, description) in enumerate(sources.items(), every[-1].number + 1)
    ]
