"""openSMILE's C interface: starting one, and collecting its frames in a ring."""

import ctypes
import importlib.util
import os
import sys
import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numba import carray

from monitor.errors import SleepgaugeError
from monitor.jit import callback
from monitor.units import LLD_COUNT, Floats, Ints

MIN_SECONDS = 0.1  # shorter clips are padded to this, as 60 ms frames and their smoothing need room
_LONGEST_WINDOWS_PATH = 32_768

SETUP = threading.Lock()  # openSMILE keeps global state while it reads a config
if sys.platform != "win32":  # a child must not inherit the lock while another thread holds it
    os.register_at_fork(before=SETUP.acquire, after_in_parent=SETUP.release, after_in_child=SETUP.release)


@cache
def library() -> Any:
    """openSMILE's ctypes binding alone. Its package would import pandas, a second's work."""
    package = importlib.util.find_spec("opensmile")
    if package is None or package.origin is None:
        raise SleepgaugeError("openSMILE is not installed. Run: pip install opensmile")
    path = Path(package.origin).parent / "core" / "lib.py"
    spec = importlib.util.spec_from_file_location("opensmile_binding", path)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def config_path(name: str) -> Path:
    return Path(library().root, "config", name)


def _encode(value: object) -> bytes:
    """On Windows openSMILE opens files in the ANSI code page, so a path goes by its short name, which fits any."""
    text = str(value)
    if sys.platform == "win32" and not text.isascii():
        short = ctypes.create_unicode_buffer(_LONGEST_WINDOWS_PATH)
        ctypes.windll.kernel32.GetShortPathNameW(text, short, len(short))
        try:
            return (short.value or text).encode("mbcs")
        except UnicodeEncodeError:
            raise SleepgaugeError(
                f"openSMILE cannot open {text}, as this drive keeps no short names. "
                "Install sleepgauge in a folder whose path has only English letters."
            ) from None
    return os.fsencode(text)


def open_smile(config: Path, options: dict[str, object]) -> Any:
    """An initialised openSMILE. Its own `initialize` fails on any path that is not ASCII."""
    binding = library()
    pairs = binding.c_char_p_arr([_encode(part) for pair in options.items() for part in pair])
    smile, api = binding.OpenSMILE(), binding.smileapi
    with SETUP:
        smile._smileobj, smile._callbacks = api.smile_new(), []
        if api.smile_initialize(smile._smileobj, _encode(config), len(options), pairs, 0, 0, 0, None):
            cause = os.fsdecode(api.smile_error_msg(smile._smileobj) or b"")
            smile.free()
            raise SleepgaugeError(f"openSMILE could not start ({cause}). Reinstall the opensmile package.")
    return smile


def _store_frame(frame: Any, width: int, ring: Any) -> int:
    """Copy a frame into a ring made by `new_ring`."""
    count = carray(ring, 2, np.int64)
    row = carray(ring, (1 + count[1], LLD_COUNT), np.float32)[1 + count[0] % count[1]]
    for lld in range(LLD_COUNT):
        row[lld] = frame[lld]
    count[0] += 1
    return 1


@cache
def _sink() -> Any:
    """`_store_frame` as machine code: a Python callback for each frame would fight over the GIL."""
    return callback(_store_frame, "intc(CPointer(float32), long_, voidptr)")


def new_ring(frames: int) -> Floats:
    """Room for frames, after a first row that starts with two integers: the count so far, and the room."""
    ring = np.zeros((1 + frames, LLD_COUNT), np.float32)
    ring[0, :4].view(np.int64)[1] = frames
    return ring


def stored_count(ring: Floats) -> int:
    return int(ring[0, :2].view(np.int64)[0])


def connect(smile: Any, ring: Floats) -> None:
    sink = ctypes.cast(_sink().address, library().ExternalSinkCallback)
    library().smileapi.smile_extsink_set_data_callback(smile._smileobj, b"sink", sink, ring.ctypes.data)


def to_pcm(samples: Floats) -> Ints:
    """16-bit samples, truncated as `opensmile.Smile` does, but clipped where it would wrap."""
    return (samples * np.float32(32768)).clip(-32768, 32767).astype(np.int16)


def pad(samples: Floats, sample_rate: int) -> Floats:
    """Lengthen a clip with silence to the least that openSMILE can describe."""
    return np.pad(samples, (0, max(0, round(MIN_SECONDS * sample_rate) - len(samples))))
