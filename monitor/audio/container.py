"""One container inside an input: its tracks, its decoded frames, and where it ends. Joined files hold several."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import av

from monitor.audio.input import Input, Stretch

# The decoder gets an open file and may open nothing else, so a playlist cannot lead it to a URL.
# It searches 16-bit WAV for other formats hidden in the samples. Two packets show those; its own 32 take up to 20 ms.
_OPTIONS = {"protocol_whitelist": "none", "max_probe_packets": "2"}
_QUICK_OPTIONS = _OPTIONS | {"probesize": "32", "analyzeduration": "1", "max_probe_packets": "1"}
# On a pipe, start at once and trust no length: the writer could not know it.
_PIPE_OPTIONS = _QUICK_OPTIONS | {"ignore_length": "1"}
_BUFFER_BYTES = 4096  # small, so that how far the decoder has read says how far it has understood

_BARE_FORMATS = ("wav", "w64", "aiff", "caf")  # a header, and then samples with nothing between them
_UNKNOWN_LENGTHS = (2**31, 2**32)  # writers that cannot seek claim about this many bytes
_ENDLESS_BYTES = 2**42
_SHORTFALL_SECONDS = 0.25  # headers misstate a duration by less than this, through encoder padding
_SIGNATURE_BYTES = 4
_TAG_BYTES = 2**16  # between two joined files, this much is taken for tags
_MOST_CANDIDATES = 64
_OGG_PAGE_HEADER_BYTES = 282  # at most

# Options are given before the format is known, and `ignore_length` is WAV's alone.
warnings.filterwarnings("ignore", category=av.UnusedOptionWarning, module=__name__)
# Demuxers skip damage and tell only the log, which PyAV keeps off.
if av.logging.get_level() is None:
    av.logging.set_level(av.logging.ERROR)
    logging.getLogger("libav").addHandler(logging.NullHandler())
av.logging.set_skip_repeated(False)


class Container:
    """Raises `av.FFmpegError` if the decoder knows nothing that starts at `start`.

    After `frames`, `damaged` says whether audio is missing, and `following` is the next joined file, if any.
    """

    def __init__(self, source: Input, start: int = 0) -> None:
        self._input, self._start = source, start
        self._piped = source.size is None
        self._stretch = Stretch(source, start)
        options = _PIPE_OPTIONS if self._piped else _OPTIONS
        self._opened = av.open(self._stretch, "r", container_options=options, buffer_size=_BUFFER_BYTES)
        self.format = self._opened.format.name
        # An MP4 starts with a mere size, which its index repeats. In other formats a size follows, and differs.
        length = 2 * _SIGNATURE_BYTES if "mp4" in self.format else _SIGNATURE_BYTES
        self._signature = b"".join(source.pieces(start, start + length))
        self.tracks: list[Any] = list(self._opened.streams.audio)
        self.damaged = False
        self.following: Container | None = None
        self._first_byte = self._end_byte = start  # of the packets
        self._end_seconds = 0.0

    @property
    def default_track(self) -> int:
        """Counted from 0."""
        flagged = [at for at, track in enumerate(self.tracks) if track.disposition & av.stream.Disposition.default]
        return flagged[0] if flagged else 0

    def close(self) -> None:
        self._opened.close()
        if self.following:
            self.following.close()

    def frames(self, number: int) -> Iterator[Any]:
        """The decoded frames of a track, counted from 0."""
        track = self.tracks[number]
        decoder = track.codec_context
        decoder.thread_count = 1
        for packet in self._packets(track):
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                # Joined MP3s run on by themselves, but the second one's tags arrive as a packet.
                is_joint = self._first_byte > self._start and packet and self._signature[:3] in bytes(packet)
                self.damaged |= not is_joint
                continue
            for frame in frames:
                self._end_seconds = max(self._end_seconds, frame.time or 0) + frame.samples / frame.sample_rate
                yield frame
        if not self._piped and not (self.following and self.format == "ogg"):  # a chain states its last link's length
            self.damaged |= self._promised_seconds(track) > 1.01 * self._end_seconds + _SHORTFALL_SECONDS

    def _packets(self, track: Any) -> Iterator[Any]:
        """Those that the header knows of, those beyond it, and None to flush the decoder."""
        failed = yield from self._demux(track)
        stop = self._end_byte + _TAG_BYTES if self._piped else None
        self.following = self.following or self._find_following(self._end_byte, stop)
        self.damaged |= failed and not self.following
        if self.format in _BARE_FORMATS:
            yield from self._unlisted_packets(track)
        yield None

    def _demux(self, track: Any) -> Any:
        """Yields a track's packets, and returns whether the demuxer gave up."""
        packets, place, placed_bytes, largest = self._opened.demux(), None, 0, 0
        while True:
            try:
                with av.logging.Capture() as complaints:
                    packet: Any = next(packets, None)
            except av.FFmpegError:
                return True
            self.damaged |= any(level <= av.logging.ERROR and name == self.format for level, name, _ in complaints)
            if packet is None:
                break
            if not packet.size:
                continue
            if packet.pos is not None:  # the packets of one Ogg page share their place
                if place is None:
                    self._first_byte = self._start + packet.pos
                placed_bytes = packet.size + (placed_bytes if packet.pos == place else 0)
                place, largest = packet.pos, max(largest, packet.size)
                self._end_byte = max(self._end_byte, self._start + place + placed_bytes)
            if packet.stream_index != track.index:
                continue
            if self._piped and self.format in _BARE_FORMATS:  # with no length to go by, a joint looks like samples
                begin = self._start + packet.pos
                if following := self._find_following(begin, self._end_byte + _SIGNATURE_BYTES - 1):
                    self.following = following
                    yield from _whole_blocks(bytes(packet)[: following._start - begin], track)
                    break
            yield packet
        if self.format == "ogg" and self._input.size is not None:  # it states no length, but a cut leaves half a page
            return self._input.size - self._end_byte > 2 * _OGG_PAGE_HEADER_BYTES + largest
        return False

    def _find_following(self, start: int, stop: int | None) -> Container | None:
        """A joined file starts with the same bytes as this one, and the decoder takes it for the same format."""
        if not self._signature or self._end_byte == self._start or self.format == "mpegts":  # it opens anywhere
            return None
        for position in islice(self._input.find(self._signature, start, stop), _MOST_CANDIDATES):
            with suppress(av.FFmpegError):
                found = Container(self._input, position)
                if found.format == self.format and found.tracks and found.tracks[0].codec_context:
                    return found
                found.close()
        return None

    def _unlisted_packets(self, track: Any) -> Iterator[Any]:
        """The samples after those that the header counts, as a crash leaves them.

        The decoder walks through trailing tags from one to the next, and so ends where the file does.
        Samples throw it off.
        """
        start, stop = self._end_byte, self.following._start if self.following else self._input.size
        if self.following and self.following._start - start < _TAG_BYTES:
            return
        if self._input.size is not None and abs(self._stretch.furthest - self._input.size) <= 1:
            return
        if sum(map(len, self._input.pieces(start, start + _BUFFER_BYTES))) < _BUFFER_BYTES:
            self.damaged |= self._piped and self._stretch.furthest > start + _BUFFER_BYTES  # gone by, unread
            return
        held = b""
        for piece in self._input.pieces(start, stop):
            held += piece
            for packet in _whole_blocks(held, track):
                held = held[packet.size :]
                yield packet

    def _promised_seconds(self, track: Any) -> float:
        """The length that the header states, or 0 where the decoder has only estimated one from the file's size."""
        bytes_per_second = (track.codec_context.bit_rate or 0) / 8
        if self.format in _BARE_FORMATS:  # the decoder drops a length that the file cannot hold, so claim more
            endless = Stretch(self._input, self._start, claimed_size=_ENDLESS_BYTES)
            with suppress(av.FFmpegError), av.open(endless, "r", container_options=_QUICK_OPTIONS) as opened:
                seconds = (opened.duration or 0) / av.time_base
                size = seconds * bytes_per_second
                unknown = size > _ENDLESS_BYTES / 2 or any(abs(size / one - 1) < 0.01 for one in _UNKNOWN_LENGTHS)
                return 0.0 if unknown else seconds
        if track.duration:
            seconds = float(track.duration * track.time_base)
            size = (self._input.size or 0) - self._first_byte
            return 0.0 if abs(seconds * bytes_per_second - size) < 0.02 * size else seconds
        return (self._opened.duration or 0) / av.time_base if len(self._opened.streams) == 1 else 0.0


def _whole_blocks(data: bytes, track: Any) -> Iterator[Any]:
    if size := len(data) - len(data) % (track.codec_context.block_align or 1):
        yield av.Packet(data[:size])
