"""Everything that knows openSMILE: the LLD stream, and the functionals of a clip."""

import ctypes
import importlib.util
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from numba import carray

from monitor.errors import SleepgaugeError
from monitor.jit import callback
from monitor.units import FRAME_RATE, LLD_COUNT, SAMPLE_RATE, Floats, Ints

FEATURE_SETS = {
    "ComParE_2016": "compare/ComParE_2016_core.lld.conf.inc",
    "IS13_ComParE": "is09-13/IS13_ComParE_core.lld.conf.inc",
}
_FUNCTIONAL_SETS = {"ComParE_2016": "compare/ComParE_2016.conf", "eGeMAPSv02": "egemaps/v02/eGeMAPSv02.conf"}
FUNCTIONAL_COUNT, EGEMAPS_COUNT = 6373, 88
LAG_FRAMES = 50  # the most that is held back: a 60 ms frame, 30 frames of pitch smoothing, and the bell's ten
MIN_SECONDS = 0.1  # shorter clips are padded to this, as 60 ms frames and their smoothing need room
_PIECE_SECONDS = 4  # written at a time; the ring holds two such pieces and the lag
_SHORT_SECONDS = 10  # for longer clips, the time to start openSMILE does not matter
_RING_FRAMES = 2048  # more than those two pieces give
_LONGEST_WINDOWS_PATH = 32_768

# Columns of a frame of LLDs.
F0, LOUDNESS, ENERGY = 0, 6, 8
RASTA, MFCC = slice(10, 36), slice(51, 65)
GAIN_DEPENDENT = (6, 8, 36, 37, 42, 48, 50)  # loudness, energies, flux, slope, harmonicity

_SETUP = threading.Lock()  # openSMILE keeps global state while it reads a config
if sys.platform != "win32":  # a child must not inherit the lock while another thread holds it
    os.register_at_fork(before=_SETUP.acquire, after_in_parent=_SETUP.release, after_in_child=_SETUP.release)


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


def _open(config: Path, options: dict[str, object]) -> Any:
    """An initialised openSMILE. Its own `initialize` fails on any path that is not ASCII."""
    library = _library()
    pairs = library.c_char_p_arr([_encode(part) for pair in options.items() for part in pair])
    smile, api = library.OpenSMILE(), library.smileapi
    with _SETUP:
        smile._smileobj, smile._callbacks = api.smile_new(), []
        if api.smile_initialize(smile._smileobj, _encode(config), len(options), pairs, 0, 0, 0, None):
            cause = os.fsdecode(api.smile_error_msg(smile._smileobj) or b"")
            smile.free()
            raise SleepgaugeError(f"openSMILE could not start ({cause}). Reinstall the opensmile package.")
    return smile


def _store_frame(frame: Any, width: int, ring: Any) -> int:
    """Copy a frame into a ring made by `_new_ring`."""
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


def _new_ring(frames: int) -> Floats:
    """Room for frames, after a first row that starts with two integers: the count so far, and the room."""
    ring = np.zeros((1 + frames, LLD_COUNT), np.float32)
    ring[0, :4].view(np.int64)[1] = frames
    return ring


def _stored(ring: Floats) -> int:
    return int(ring[0, :2].view(np.int64)[0])


def _connect(smile: Any, ring: Floats) -> None:
    sink = ctypes.cast(_sink().address, _library().ExternalSinkCallback)
    _library().smileapi.smile_extsink_set_data_callback(smile._smileobj, b"sink", sink, ring.ctypes.data)


def to_pcm(samples: Floats) -> Ints:
    """16-bit samples, truncated as `opensmile.Smile` does, but clipped where it would wrap."""
    return (samples * np.float32(32768)).clip(-32768, 32767).astype(np.int16)


def _open_stream(feature_set: str, sample_rate: int, ring_samples: int) -> Any:
    options = {
        "descriptors": _config(FEATURE_SETS[feature_set]),
        "bufferModeConf": _config("shared/BufferModeRbLag.conf.inc"),
        "bufferModeRbConf": _config("shared/BufferModeRb.conf.inc"),
        "bufferModeRbLagConf": _config("shared/BufferModeRbLag.conf.inc"),
        "ringSamples": ring_samples,
        "sampleRate": sample_rate,
    }
    return _open(Path(__file__).with_name("stream.conf"), options)


@cache
def _spares(_feature_set: str, _sample_rate: int) -> "SimpleQueue[Any]":
    """openSMILEs that have described a short clip. To reset one takes a third of the time of making one."""
    return SimpleQueue()


def llds_of(samples: Floats, feature_set: str, sample_rate: int = SAMPLE_RATE) -> Floats:
    """The (n, 65) frames that an `LldStream` gives for these samples, on this thread and without the GIL."""
    ring, short_samples = _new_ring(len(samples) * FRAME_RATE // sample_rate + 1), _SHORT_SECONDS * sample_rate
    spares = _spares(feature_set, sample_rate) if len(samples) <= short_samples else SimpleQueue()
    try:
        smile = spares.get_nowait()
    except Empty:
        smile = _open_stream(feature_set, sample_rate, max(len(samples), short_samples) + sample_rate)
    is_spare = False
    try:
        _connect(smile, ring)
        if len(samples):
            smile.external_audio_source_write_data("source", to_pcm(samples).tobytes())
        smile.external_audio_source_set_eoi("source")
        smile.run()
        is_spare = len(samples) <= short_samples
    finally:
        with _SETUP:
            if is_spare:
                smile.reset()
                spares.put(smile)
            else:
                smile.free()
    return ring[1 : 1 + _stored(ring)]


class LldStream:
    """One long-lived openSMILE on its own thread. Step: 10 ms. Latency: 7 to `LAG_FRAMES` frames."""

    def __init__(self, feature_set: str, sample_rate: int = SAMPLE_RATE) -> None:
        self._rate, self._process = sample_rate, os.getpid()
        self._written = self._received = 0
        self._taken = 0
        self._ring = _new_ring(_RING_FRAMES)
        self._wanted = 0
        self._ended = False
        self._arrival = threading.Condition()
        self._smile = _open_stream(feature_set, sample_rate, (2 * _PIECE_SECONDS + 4) * sample_rate)
        library, handle = _library(), self._smile._smileobj
        self._bell = library.ExternalSinkCallbackEx(self._announce)  # must outlive the run
        _connect(self._smile, self._ring)
        library.smileapi.smile_extsink_set_data_callback_ex(handle, b"bell", self._bell, None)
        self._thread = threading.Thread(target=self._run, name="opensmile", daemon=True)
        self._thread.start()

    def push(self, samples: Floats, *, wait: bool = True) -> Floats:
        """Samples to the (n, 65) frames that are ready.

        Without `wait`, openSMILE works on these samples while the caller works on earlier frames.
        """
        blocks = []
        for start in range(0, len(samples), _PIECE_SECONDS * self._rate):
            piece = to_pcm(samples[start : start + _PIECE_SECONDS * self._rate])
            earlier = self._written
            if not self._smile.external_audio_source_write_data("source", piece.tobytes()):
                raise RuntimeError("openSMILE's input ring is full")
            self._written += len(piece)
            self._await(earlier)
            blocks.append(self._take())
        if wait:
            self._await(self._written)
        return np.concatenate([*blocks, self._take()])

    def flush(self) -> Floats:
        """End the stream, and return its last frames."""
        self.close()
        return self._take()

    def close(self) -> None:
        """Let openSMILE finish the few seconds that it may hold, and free it."""
        if self._smile is not None and self._process == os.getpid():  # a forked child has no thread to end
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
                self._received, self._ended = _stored(self._ring), True
                self._arrival.notify()

    def _announce(self, *_: object) -> int:
        with self._arrival:
            before, self._received = self._received, _stored(self._ring)
            if before < self._wanted <= self._received:
                self._arrival.notify()
        return 1

    def _await(self, samples: int) -> None:
        with self._arrival:
            self._wanted = samples // round(self._rate / FRAME_RATE) - LAG_FRAMES
            self._arrival.wait_for(lambda: self._received >= self._wanted or self._ended)
            if self._ended:
                raise RuntimeError("openSMILE stopped before its input ended")

    def _take(self) -> Floats:
        first, self._taken = self._taken, self._received
        return self._ring[1 + np.arange(first, self._taken) % _RING_FRAMES]


def pad(samples: Floats, sample_rate: int) -> Floats:
    """Lengthen a clip with silence to the least that openSMILE can describe."""
    return np.pad(samples, (0, max(0, round(MIN_SECONDS * sample_rate) - len(samples))))


def functionals(samples: Floats, sample_rate: int) -> tuple[Floats, Floats]:
    """The 6373 ComParE 2016 functionals of a whole clip, and the (n, 65) LLDs that they describe."""
    samples = pad(samples, sample_rate)
    ring = _new_ring(len(samples) * FRAME_RATE // sample_rate + 1)
    with _for_a_clip("ComParE_2016", sample_rate) as smile:
        _connect(smile, ring)
        found = _summarise(smile, samples)
    return found, ring[1 : 1 + _stored(ring)]


def egemaps(samples: Floats, sample_rate: int) -> Floats:
    """The 88 eGeMAPS v02 functionals of a whole clip."""
    with _for_a_clip("eGeMAPSv02", sample_rate) as smile:
        return _summarise(smile, pad(samples, sample_rate))


def functional_names(name: str) -> list[str]:
    """openSMILE's names for the functionals of "ComParE_2016" or "eGeMAPSv02"."""
    with _for_a_clip(name, SAMPLE_RATE) as smile:
        count = smile.external_sink_get_num_elements("functionals")
        return [smile.external_sink_get_element_name("functionals", index) for index in range(count)]


@contextmanager
def _for_a_clip(name: str, sample_rate: int) -> Iterator[Any]:
    options = {
        "source": _config("shared/standard_external_wave_input.conf.inc"),
        "sink": Path(__file__).with_name("clip.conf"),
        "bufferModeRbConf": _config("shared/BufferModeRb.conf.inc"),
        "frameModeFunctionalsConf": _config("shared/FrameModeFunctionals.conf.inc"),
        "sampleRate": sample_rate,
    }
    smile = _open(_config(_FUNCTIONAL_SETS[name]), options)
    try:
        yield smile
    finally:
        with _SETUP:
            smile.free()


def _summarise(smile: Any, samples: Floats) -> Floats:
    rows: list[Floats] = []
    smile.external_sink_set_callback("functionals", lambda row: rows.append(row.copy()))
    smile.external_audio_source_write_data("extsource", to_pcm(samples).tobytes())
    smile.external_audio_source_set_eoi("extsource")
    smile.run()
    return np.nan_to_num(rows[0], posinf=0, neginf=0)


def lld_names() -> list[str]:
    """openSMILE's names for the 65 LLDs."""
    stream = LldStream("ComParE_2016")
    try:
        return [stream._smile.external_sink_get_element_name("sink", index) for index in range(LLD_COUNT)]
    finally:
        stream.close()
