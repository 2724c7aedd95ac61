"""Files and standard input, decoded as a stream."""

import os
import stat
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from monitor.audio.convert import Converter
from monitor.errors import SleepgaugeError
from monitor.units import SAMPLE_RATE, Floats

BULK_SECONDS = 8.0  # blocks this long make the cost of each call negligible
MAX_CLIP_SECONDS = 1800  # for work that holds a whole clip in memory
_SHORTFALL_SECONDS = 0.25  # headers misstate a duration by less than this, through encoder padding
# The decoder gets an open file and may open nothing else, so a playlist cannot lead it to a URL.
_OPTIONS = {"protocol_whitelist": "none"}
# On a pipe, start at once and trust no length: the writer could not know it.
_PIPE_OPTIONS = {"probesize": "32", "analyzeduration": "1", "ignore_length": "1", "max_probe_packets": "1"}
# Options are given before the format is known, and `ignore_length` is WAV's alone.
warnings.filterwarnings("ignore", category=av.UnusedOptionWarning, module=__name__)


class Recording:
    """The first audio track of a local file, or of standard input for `-`, as blocks of mono samples.

    After the last block, `damage` says what was wrong with a file that could be read only in part.
    Raises `SleepgaugeError` for one that cannot be read at all.
    """

    def __init__(
        self, path: str | Path, *, sample_rate: int = SAMPLE_RATE, block_seconds: float = BULK_SECONDS
    ) -> None:
        self._path = path
        self.sample_rate = sample_rate
        self._block_seconds = block_seconds
        self.name = "standard input" if path == "-" else str(path)
        self._container: Any = None
        self.seconds = 0.0
        self.damage: str | None = None

    def __iter__(self) -> Iterator[Floats]:
        with self.opened():
            yield from self._convert(self._frames(self._container))

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Iterating opens the file too; this is for a caller who wants its errors sooner."""
        with ExitStack() as stack:
            if self._container is None:
                self._container = self._open(stack)
                stack.callback(setattr, self, "_container", None)
            yield

    def _open(self, stack: ExitStack) -> Any:
        try:
            place = sys.stdin.fileno() if self._path == "-" else self._path
            file = stack.enter_context(open(place, "rb", 0, closefd=self._path != "-"))  # noqa: SIM115
        except OSError as error:
            raise SleepgaugeError(f"Cannot open {self.name}: {error.strerror}. Check the path.") from None
        nameless = _Nameless(file)
        stack.callback(nameless.raise_interrupt)
        try:
            options = _OPTIONS if nameless.is_regular else _OPTIONS | _PIPE_OPTIONS
            container = stack.enter_context(av.open(nameless, "r", container_options=options))
        except (av.FFmpegError, OSError):
            raise SleepgaugeError(
                f"{self.name} is empty, damaged or not audio. Give a recording such as WAV, FLAC, MP3 or M4A."
            ) from None
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            raise SleepgaugeError(f"{self.name} has no audio track to decode. Give a file that holds sound.")
        return container

    def _frames(self, container: Any) -> Iterator[Any]:
        track = container.streams.audio[0]
        track.codec_context.thread_count = 1
        broken = False
        try:
            for packet in container.demux(track):
                # A pipe's last packet is short by nature, as is that of a header that gives no length.
                broken |= packet.is_corrupt and track.duration is not None and self._path != "-"
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    broken = True
        except av.FFmpegError:
            broken = True
        if broken and not self.seconds:
            raise SleepgaugeError(f"{self.name} is damaged: none of it decodes. Restore it from a copy.")
        promised = float((track.duration or 0) * track.time_base)
        if broken or (self._path != "-" and promised > 1.01 * self.seconds + _SHORTFALL_SECONDS):
            self.damage = f"{self.name} is cut short or damaged; read the {self.seconds:.1f} s that are there."

    def _convert(self, frames: Iterator[Any]) -> Iterator[Floats]:
        """Gather frames into blocks. Joined files may change their format on the way."""
        fifo, converter, form = av.AudioFifo(), Converter(self.sample_rate, self.sample_rate), None
        for frame in frames:
            rate = frame.sample_rate
            if form != (form := (frame.format.name, frame.layout.name, rate)):
                if self.seconds:
                    yield np.concatenate([_drain(fifo, converter), converter.flush()])
                fifo, converter = av.AudioFifo(), Converter(rate, self.sample_rate)
            frame.pts = None
            fifo.write(frame)
            self.seconds += frame.samples / rate
            if fifo.samples >= self._block_seconds * rate:
                yield _drain(fifo, converter)
        yield np.concatenate([_drain(fifo, converter), converter.flush()])


class _Nameless:
    """A file without its name, so that the content alone decides the format."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._interrupted = False
        self.is_regular = stat.S_ISREG(os.fstat(file.fileno()).st_mode)  # on Windows, a pipe claims to seek
        self.read = file.read if self.is_regular else self._read_pipe
        if self.is_regular:
            self.seek, self.tell = file.seek, file.tell

    def raise_interrupt(self) -> None:
        if self._interrupted:
            raise KeyboardInterrupt

    def _read_pipe(self, size: int = -1, /) -> bytes:
        try:
            return b"" if self._interrupted else self._file.read(size)
        except KeyboardInterrupt:  # it cannot pass through the decoder, so it waits until that has returned
            self._interrupted = True
            return b""


def _drain(fifo: av.AudioFifo, converter: Converter) -> Floats:
    frame = fifo.read() if fifo.samples else None
    if frame is None:
        return np.empty(0, np.float32)
    samples = frame.to_ndarray()
    return converter.push(samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1))


def read_clip(recording: Recording) -> Floats:
    """A whole recording in one array. Refuses one longer than `MAX_CLIP_SECONDS`."""
    blocks = []
    for block in recording:
        blocks.append(block)
        if recording.seconds > MAX_CLIP_SECONDS:
            raise SleepgaugeError(
                f"{recording.name} is longer than {MAX_CLIP_SECONDS // 60} minutes. Cut it into clips."
            )
    return np.concatenate(blocks)
