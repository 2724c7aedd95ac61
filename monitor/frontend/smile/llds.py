"""The 65 LLDs, of a stream or of a whole clip."""

import os
import threading
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from monitor.frontend.smile.binding import (
    SETUP,
    config_path,
    connect,
    library,
    new_ring,
    open_smile,
    stored_count,
    to_pcm,
)
from monitor.units import FRAME_RATE, LLD_COUNT, SAMPLE_RATE, Floats

FEATURE_SETS = {
    "ComParE_2016": "compare/ComParE_2016_core.lld.conf.inc",
    "IS13_ComParE": "is09-13/IS13_ComParE_core.lld.conf.inc",
}
LAG_FRAMES = 50  # the most that is held back: a 60 ms frame, 30 frames of pitch smoothing, and the bell's ten
_PIECE_SECONDS = 4  # written at a time; the ring holds two such pieces and the lag
_SHORT_SECONDS = 10  # for longer clips, the time to start openSMILE does not matter
_RING_FRAMES = 2048  # more than those two pieces give


def _open_stream(feature_set: str, sample_rate: int, ring_samples: int) -> Any:
    options = {
        "descriptors": config_path(FEATURE_SETS[feature_set]),
        "bufferModeConf": config_path("shared/BufferModeRbLag.conf.inc"),
        "bufferModeRbConf": config_path("shared/BufferModeRb.conf.inc"),
        "bufferModeRbLagConf": config_path("shared/BufferModeRbLag.conf.inc"),
        "ringSamples": ring_samples,
        "sampleRate": sample_rate,
    }
    return open_smile(Path(__file__).with_name("stream.conf"), options)


@cache
def _spares(_feature_set: str, _sample_rate: int) -> SimpleQueue[Any]:
    """openSMILEs that have described a short clip. To reset one takes a third of the time of making one."""
    return SimpleQueue()


def llds_of(samples: Floats, feature_set: str, sample_rate: int = SAMPLE_RATE) -> Floats:
    """The (n, 65) frames that an `LldStream` gives for these samples, on this thread and without the GIL."""
    ring, short_samples = new_ring(len(samples) * FRAME_RATE // sample_rate + 1), _SHORT_SECONDS * sample_rate
    spares = _spares(feature_set, sample_rate) if len(samples) <= short_samples else SimpleQueue()
    try:
        smile = spares.get_nowait()
    except Empty:
        smile = _open_stream(feature_set, sample_rate, max(len(samples), short_samples) + sample_rate)
    is_spare = False
    try:
        connect(smile, ring)
        if len(samples):
            smile.external_audio_source_write_data("source", to_pcm(samples).tobytes())
        smile.external_audio_source_set_eoi("source")
        smile.run()
        is_spare = len(samples) <= short_samples
    finally:
        with SETUP:
            if is_spare:
                smile.reset()
                spares.put(smile)
            else:
                smile.free()
    return ring[1 : 1 + stored_count(ring)]


class LldStream:
    """One long-lived openSMILE on its own thread. Step: 10 ms. Latency: 7 to `LAG_FRAMES` frames."""

    def __init__(self, feature_set: str, sample_rate: int = SAMPLE_RATE) -> None:
        self._rate, self._process = sample_rate, os.getpid()
        self._written = self._received = 0
        self._taken = 0
        self._ring = new_ring(_RING_FRAMES)
        self._wanted = 0
        self._ended = False
        self._arrival = threading.Condition()
        self._smile = _open_stream(feature_set, sample_rate, (2 * _PIECE_SECONDS + 4) * sample_rate)
        binding, handle = library(), self._smile._smileobj
        self._bell = binding.ExternalSinkCallbackEx(self._announce)  # must outlive the run
        connect(self._smile, self._ring)
        binding.smileapi.smile_extsink_set_data_callback_ex(handle, b"bell", self._bell, None)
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
            with SETUP:
                self._smile.free()
            self._smile = None

    def _run(self) -> None:
        try:
            self._smile.run()
        finally:
            with self._arrival:
                self._received, self._ended = stored_count(self._ring), True
                self._arrival.notify()

    def _announce(self, *_: object) -> int:
        with self._arrival:
            before, self._received = self._received, stored_count(self._ring)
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


def lld_names() -> list[str]:
    """openSMILE's names for the 65 LLDs."""
    stream = LldStream("ComParE_2016")
    try:
        return [stream._smile.external_sink_get_element_name("sink", index) for index in range(LLD_COUNT)]
    finally:
        stream.close()
