"""What microphones and recordings have in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from monitor.units import Floats


@dataclass(frozen=True)
class Gap:
    """Time that passed with no audio. `state` says why."""

    seconds: float
    state: str


class Source(Protocol):
    """Yields blocks of 16 kHz mono samples, and the gaps between them."""

    name: str

    def __iter__(self) -> Iterator[Floats | Gap]: ...
