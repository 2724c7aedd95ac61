"""What microphones and recordings have in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from monitor.units import SAMPLE_RATE, Floats


@dataclass(frozen=True)
class Gap:
    """Time that passed with no audio. `state` says why."""

    seconds: float
    state: str


class Source(Protocol):
    """Yields blocks of 16 kHz mono samples, and the gaps between them."""

    name: str

    def __iter__(self) -> Iterator[Floats | Gap]: ...


@runtime_checkable
class LiveSource(Source, Protocol):
    """A microphone. Its `name` may change, and `delay_seconds` is how long ago its latest block was heard."""

    delay_seconds: float


def take(source: Source, seconds: float) -> Iterator[Floats | Gap]:
    """The first `seconds` of a source, gaps included."""
    left = round(seconds * SAMPLE_RATE)
    for block in source:
        if isinstance(block, Gap):
            length = min(left, round(block.seconds * SAMPLE_RATE))
            yield Gap(length / SAMPLE_RATE, block.state)
        else:
            length = min(left, len(block))
            yield block[:length]
        if not (left := left - length):
            return
