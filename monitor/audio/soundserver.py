"""PulseAudio and PipeWire. PortAudio sees either as one device, so their own `pactl` tells what lies behind it."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

# ALSA's names for the server, the most direct first.
DEVICE_NAMES = ("pulse", "pipewire", "default")
_SOURCE_VARIABLES = ("PULSE_SOURCE", "PIPEWIRE_NODE")
_ANSWER_SECONDS = 1


def installed() -> bool:
    return shutil.which("pactl") is not None


def default_source() -> str | None:
    """None if the server does not answer just now."""
    return _ask("get-default-source").strip() or None


def sources() -> dict[str, str]:
    """The description of each source, by its name. Empty if there is no server, or it does not answer."""
    return dict(re.findall(r"^\tName: (.*)\n\tDescription: (.*)$", _ask("list", "sources"), re.MULTILINE))


@contextmanager
def recording_from(source: str | None) -> Iterator[None]:
    """Streams that are opened in this block get `source` instead of the server's default."""
    before = {name: os.environ.get(name) for name in _SOURCE_VARIABLES} if source else {}
    os.environ.update(dict.fromkeys(before, source or ""))
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def _ask(*arguments: str) -> str:
    environment = os.environ | {"LANGUAGE": "en"}  # its headings are translated
    try:
        answer = subprocess.run(
            ["pactl", *arguments], capture_output=True, timeout=_ANSWER_SECONDS, check=True, env=environment
        )
    except OSError, subprocess.SubprocessError:
        return ""
    return answer.stdout.decode(errors="replace")
