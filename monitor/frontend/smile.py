"""Everything that knows openSMILE: the LLD stream, and the functionals of a clip."""

import ctypes
import importlib.util
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from monitor.errors import SleepgaugeError
from monitor.units import FRAME_RATE, LLD_COUNT, SAMPLE_RATE, Floats, Ints

FEATURE_SETS = {
    "ComParE_2016": "compare/ComParE_2016_core.lld.conf.inc",
    "IS13_ComParE": "is09-13/IS13_ComParE_core.lld.conf.inc",
}
FUNCTIONAL_COUNT = 6373
LAG_FRAMES = 40  # the most that openSMILE holds back: a 60 ms frame, and 30 frames of pitch smoothing
MIN_SECONDS = 0.1  # shorter clips are padded to this, as 60 ms frames and their smoothing need room
_PIECE_SECONDS = 4  # written at a time; the ring holds two such pieces and the lag

# Columns of a frame of LLDs.
F0, ENERGY = 0, 8
RASTA, MFCC = slice(10, 36), slice(51, 65)
GAIN_DEPENDENT = (6, 8, 36, 37, 42, 48, 50)  # loudness, energies, flux, slope, harmonicity

# Called for each frame, so it takes a bare address: ctypes is slow to build pointer objects.
_Sink = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_long, ctypes.c_void_p)
_SETUP = threading.Lock()  # openSMILE keeps global state while it reads a config


@cache
def _library() -> Any:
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


def _config(name: str) -> Path:
    return Path(_library().root, "config", name)


def _open(config: Path, options: dict[str, object], sink: str, receive: Callable[[bytes], None]) -> Any:
    """An initialised openSMILE. Its own `initialize` fails on any path that is not ASCII."""
    library = _library()

    def encode(text: object) -> bytes:
        return str(text).encode("mbcs") if sys.platform == "win32" else os.fsencode(str(text))

    def deliver(address: int, width: int, _: None) -> int:
        receive(ctypes.string_at(address, 4 * width))
        return 1

    pairs = library.c_char_p_arr([encode(part) for pair in options.items() for part in pair])
    smile, api = library.OpenSMILE(), library.smileapi
    smile.callback = ctypes.cast(_Sink(deliver), library.ExternalSinkCallback)  # must outlive the run
    with _SETUP:
        smile._smileobj = handle = api.smile_new()
        if api.smile_initialize(handle, encode(config), len(options), pairs, 0, 0, 0, None):
            cause = os.fsdecode(api.smile_error_msg(handle) or b"")
            smile.free()
            raise SleepgaugeError(f"openSMILE could not start ({cause}). Reinstall the opensmile package.")
    api.smile_extsink_set_data_callback(handle, sink.encode(), smile.callback, None)
    return smile


def to_pcm(samples: Floats) -> Ints:
    """16-bit samples, truncated as `opensmile.Smile` does, but clipped where it would wrap."""
    return (samples * np.float32(32768)).clip(-32768, 32767).astype(np.int16)


class LldStream:
    """One long-lived openSMILE on its own thread. Step: 10 ms. Latency: 7 to `LAG_FRAMES` frames."""

    def __init__(self, feature_set: str, sample_rate: int = SAMPLE_RATE) -> None:
        self._rate = sample_rate
        self._written = self._received = 0
        self._rows: list[bytes] = []
        self._wanted = 0
        self._ended = False
        self._arrival = threading.Condition()
        options = {
            "descriptors": _config(FEATURE_SETS[feature_set]),
            "bufferModeConf": _config("shared/BufferModeRbLag.conf.inc"),
            "bufferModeRbConf": _config("shared/BufferModeRb.conf.inc"),
            "bufferModeRbLagConf": _config("shared/BufferModeRbLag.conf.inc"),
            "ringSamples": (2 * _PIECE_SECONDS + 4) * sample_rate,
            "sampleRate": sample_rate,
        }
        self._smile = _open(Path(__file__).with_name("stream.conf"), options, "sink", self._receive)
        self._thread = threading.Thread(target=self._run, name="opensmile", daemon=True)
        self._thread.start()

    def push(self, samples: Floats, *, wait: bool = True) -> Floats:
        """Samples to the (n, 65) frames that are ready.

        Without `wait`, openSMILE works on these samples while the caller works on earlier frames.
        """
        for start in range(0, len(samples), _PIECE_SECONDS * self._rate):
            piece = to_pcm(samples[start : start + _PIECE_SECONDS * self._rate])
            earlier = self._written
            if not self._smile.external_audio_source_write_data("source", piece.tobytes()):
                raise RuntimeError("openSMILE's input ring is full")
            self._written += len(piece)
            self._await(earlier)
        if wait:
            self._await(self._written)
        return self._take()

    def flush(self) -> Floats:
        """End the stream, and return its last frames."""
        self.close()
        return self._take()

    def close(self) -> None:
        """Let openSMILE finish the few seconds that it may hold, and free it."""
        if self._smile is not None:
            self._smile.external_audio_source_set_eoi("source")
            self._thread.join()
            with _SETUP:
                self._smile.free()
            self._smile = None

    def _run(self) -> None:
        try:
            self._smile.run()
        finally:
            with self._arrival:
                self._ended = True
                self._arrival.notify()

    def _receive(self, row: bytes) -> None:
        self._rows.append(row)
        self._received += 1
        if self._received == self._wanted:
            with self._arrival:
                self._arrival.notify()

    def _await(self, samples: int) -> None:
        with self._arrival:
            self._wanted = samples // round(self._rate / FRAME_RATE) - LAG_FRAMES
            self._arrival.wait_for(lambda: self._received >= self._wanted or self._ended)
            if self._ended:
                raise RuntimeError("openSMILE stopped before its input ended")

    def _take(self) -> Floats:
        rows = self._rows[:]
        del self._rows[: len(rows)]  # openSMILE may have appended more meanwhile
        return np.frombuffer(b"".join(rows), np.float32).reshape(-1, LLD_COUNT)


def pad(samples: Floats, sample_rate: int) -> Floats:
    """Lengthen a clip with silence to the least that openSMILE can describe."""
    return np.pad(samples, (0, max(0, round(MIN_SECONDS * sample_rate) - len(samples))))


def functionals(samples: Floats, sample_rate: int) -> Floats:
    """The 6373 ComParE 2016 functionals of a whole clip."""
    rows: list[bytes] = []
    options = {
        "source": _config("shared/standard_external_wave_input.conf.inc"),
        "sink": _config("shared/standard_external_data_output_single.conf.inc"),
        "bufferModeRbConf": _config("shared/BufferModeRb.conf.inc"),
        "frameModeFunctionalsConf": _config("shared/FrameModeFunctionals.conf.inc"),
        "sampleRate": sample_rate,
    }
    smile = _open(_config("compare/ComParE_2016.conf"), options, "extsink", rows.append)
    try:
        smile.external_audio_source_write_data("extsource", to_pcm(pad(samples, sample_rate)).tobytes())
        smile.external_audio_source_set_eoi("extsource")
        smile.run()
    finally:
        with _SETUP:
            smile.free()
    return np.nan_to_num(np.frombuffer(rows[0], np.float32), posinf=0, neginf=0)


def lld_names() -> list[str]:
    """openSMILE's names for the 65 LLDs."""
    stream = LldStream("ComParE_2016")
    try:
        return [stream._smile.external_sink_get_element_name("sink", index) for index in range(LLD_COUNT)]
    finally:
        stream.close()
