"""Files and standard input, as a stream of mono samples."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from monitor.audio.convert import Converter, as_samples, to_float
from monitor.audio.decoder import Decoder, Sound
from monitor.audio.source import Gap
from monitor.audio.talkers import TalkerCheck
from monitor.errors import SleepgaugeError
from monitor.units import SAMPLE_RATE, Floats

BULK_SECONDS = 8.0  # blocks this long make the cost of each call negligible
MAX_CLIP_SECONDS = 1800  # for work that holds a whole clip in memory
_HOLE_IN_CLIP_SECONDS = 1.0  # a muted stretch is no part of what a clip sounds like, so it shrinks to a pause
_SILENT_PEAK = 1e-4
_LONGEST_DOUBT_SECONDS = 16  # audio is held back no longer than this


class Recording:
    """A local file, or standard input for `-`, as blocks of float mono samples at `sample_rate`.

    `track` and `channel` count from 1. Without them, the default track is read and its channels are averaged.
    Holes in the timestamps come out as zeros. After the last block, `damage` says what was wrong with a file
    that could be read only in part, and `messages` has that and anything else that its user should know.

    Raises `SleepgaugeError` for a file that cannot be read at all, or has different talkers on its channels.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        track: int | None = None,
        channel: int | None = None,
        sample_rate: int = SAMPLE_RATE,
        block_seconds: float = BULK_SECONDS,
    ) -> None:
        self._path, self._track, self._channel = path, track, channel
        self.sample_rate = sample_rate
        self._block_seconds = block_seconds
        self.name = "standard input" if path == "-" else str(path)
        self._decoder: Decoder | None = None
        self.seconds = 0.0
        self.damage: str | None = None
        self.messages: list[str] = []

    def __iter__(self) -> Iterator[Floats]:
        length = round(self._block_seconds * self.sample_rate)
        for block in self.with_gaps():
            if isinstance(block, Gap):
                for left in range(round(block.seconds * self.sample_rate), 0, -length):
                    yield np.zeros(min(left, length), np.float32)
            else:
                yield block

    def with_gaps(self) -> Iterator[Floats | Gap]:
        """As iterating, but a hole comes out as a `Gap`."""
        with self.opened() as decoder:
            self.seconds, peak = 0.0, 0.0
            converter, rate = Converter(self.sample_rate, self.sample_rate), 0
            for sound in self._of_one_talker(decoder.sounds(self._block_seconds)):
                if sound.rate != rate or sound.hole_seconds:
                    if len(tail := converter.flush()):
                        yield tail
                    converter, rate = Converter(sound.rate, self.sample_rate), sound.rate
                self.seconds += sound.hole_seconds + len(sound.samples) / rate
                if sound.hole_seconds:
                    yield Gap(sound.hole_seconds, "no_signal")
                block = converter.push(sound.samples)
                if peak < _SILENT_PEAK:
                    peak = max(peak, np.abs(block).max(initial=0))
                yield block
            yield converter.flush()
            self._sum_up(decoder, silent=peak < _SILENT_PEAK)

    @contextmanager
    def opened(self) -> Iterator[Decoder]:
        """Iterating opens the file too; this is for a caller who wants its errors or its channel count sooner."""
        if self._decoder:
            yield self._decoder
            return
        try:
            with Decoder(self._path, self.name, self._track) as self._decoder:
                yield self._decoder
        finally:
            self._decoder = None

    def _of_one_talker(self, sounds: Iterator[Sound]) -> Iterator[Sound]:
        """The chosen channel, or all of them for as long as they cannot be two people's."""
        check, form = None, None
        held: list[Sound] = []
        for sound in sounds:
            count = sound.samples.shape[1]
            if self._channel is not None:
                if not 1 <= self._channel <= count:
                    has = "one channel" if count == 1 else f"{count} channels"
                    raise SleepgaugeError(f"{self.name} has {has}, so no channel {self._channel}. Choose another.")
                yield Sound(sound.samples[:, self._channel - 1], sound.rate, sound.hole_seconds)
                continue
            if form != (form := (sound.rate, count)):
                check = TalkerCheck(sound.rate, count) if count > 1 else None
            held.append(Sound(to_float(as_samples(sound.samples)), sound.rate, sound.hole_seconds))
            if check:
                check.push(held[-1].samples)
                if check.channels:
                    one, other = (channel + 1 for channel in check.channels)
                    raise SleepgaugeError(
                        f"{self.name} has different talkers on channels {one} and {other}, and their blend would "
                        f"describe nobody. Choose one with --channel {one} or --channel {other}."
                    )
                if check.in_doubt and sum(len(one.samples) / one.rate for one in held) < _LONGEST_DOUBT_SECONDS:
                    continue
            yield from held
            held = []
        yield from held

    def _sum_up(self, decoder: Decoder, *, silent: bool) -> None:
        self.messages = []
        if decoder.damaged:
            self.damage = f"{self.name} is cut short or damaged; read the {self.seconds:.1f} s that are there."
            self.messages.append(self.damage)
        if decoder.track_count > 1 and (silent or not self._track):
            which = f"track {decoder.track} is silent" if silent else f"read its default, track {decoder.track}"
            other = 1 + decoder.track % decoder.track_count
            self.messages.append(
                f"{self.name} has {decoder.track_count} audio tracks; {which}. Choose another, as with --track {other}."
            )


def read_clip(recording: Recording) -> Floats:
    """A whole recording in one array, its holes shortened. Refuses one longer than `MAX_CLIP_SECONDS`."""
    blocks, length = [], 0
    for block in recording.with_gaps():
        if isinstance(block, Gap):
            block = np.zeros(round(min(block.seconds, _HOLE_IN_CLIP_SECONDS) * recording.sample_rate), np.float32)
        blocks.append(block)
        if (length := length + len(block)) > MAX_CLIP_SECONDS * recording.sample_rate:
            raise SleepgaugeError(
                f"{recording.name} is longer than {MAX_CLIP_SECONDS // 60} minutes. Cut it into clips."
            )
    return np.concatenate(blocks)
