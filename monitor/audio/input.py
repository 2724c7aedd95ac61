"""The bytes of a file or a pipe, by position, and a file-like stretch of them for the decoder."""

import os
import stat
from collections.abc import Iterator
from typing import BinaryIO

_PIECE_BYTES = 2**16
_REMEMBERED_BYTES = 2**20  # of a pipe; far more than the decoder reads ahead


class Input:
    """`size` is None for a pipe, of which only the latest bytes can be read again."""

    def __init__(self, file: BinaryIO) -> None:
        status = os.fstat(file.fileno())
        self.size = status.st_size if stat.S_ISREG(status.st_mode) else None  # on Windows, a pipe claims to seek
        self._file = file
        self._recent, self._forgotten = bytearray(), 0
        self._interrupted = False

    def read(self, position: int, count: int) -> bytes:
        """Up to `count` bytes. Waits only for the first."""
        if self.size is not None:
            if not 0 <= position < self.size:
                return b""
            self._file.seek(position)
            return self._file.read(count)
        while position >= self._forgotten + len(self._recent) and (piece := self._read_pipe()):
            excess = max(0, len(self._recent) - _REMEMBERED_BYTES)
            del self._recent[:excess]
            self._recent += piece
            self._forgotten += excess
        start = position - self._forgotten
        return bytes(self._recent[start : start + count]) if start >= 0 else b""

    def pieces(self, start: int, stop: int | None = None) -> Iterator[bytes]:
        """From `start` up to `stop` or the end."""
        while piece := self.read(start, _PIECE_BYTES if stop is None else max(0, min(_PIECE_BYTES, stop - start))):
            yield piece
            start += len(piece)

    def find(self, pattern: bytes, start: int, stop: int | None = None) -> Iterator[int]:
        """Each position of `pattern` within a range."""
        held = b""
        for piece in self.pieces(start, stop):
            held, at = held + piece, -1
            while (at := held.find(pattern, at + 1)) >= 0:
                yield start + at
            passed = max(0, len(held) - len(pattern) + 1)
            start, held = start + passed, held[passed:]

    def raise_interrupt(self) -> None:
        if self._interrupted:
            raise KeyboardInterrupt

    def _read_pipe(self) -> bytes:
        try:
            return b"" if self._interrupted else self._file.read(_PIECE_BYTES)
        except KeyboardInterrupt:  # it cannot pass through the decoder, so it waits until that has returned
            self._interrupted = True
            return b""


class Stretch:
    """An input from `start` on. It has no name, so that the content alone decides the format.

    `furthest` is the position in the input that the decoder has read up to, or jumped to.
    """

    def __init__(self, source: Input, start: int, *, claimed_size: int | None = None) -> None:
        self._input = source
        self._start = self._position = self.furthest = start
        self._stop = start + claimed_size if claimed_size else source.size

    def seekable(self) -> bool:
        return self._input.size is not None

    def read(self, count: int, /) -> bytes:
        found = self._input.read(self._position, count)
        self._position += len(found)
        self.furthest = max(self.furthest, self._position)
        return found

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._position = (self._start, self._position, self._stop or 0)[whence] + offset
        if whence != os.SEEK_END:  # which is only how the decoder asks for the size
            self.furthest = max(self.furthest, self._position)
        return self.tell()

    def tell(self) -> int:
        return self._position - self._start
