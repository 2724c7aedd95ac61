"""Frames, and what was measured of the waveform at each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monitor.frontend.activity import IN_SOUND
from monitor.units import LLD_COUNT, Floats, Mask, Records

MEASURES = np.dtype(
    [
        ("time", np.int64),  # in frames since the start of the stream
        ("decided", np.int64),  # the time at which the gate let it pass
        ("pause_frames", np.int64),  # since the frame that passed before it; 0 within a stretch of speech
        ("zone", np.int32),  # see `activity`
        ("peak_to_floor_db", np.float32),  # the loudest recent syllable over the quietest recent moment
        ("clipped_share", np.float32),
        ("treble_share", np.float32),  # power above 5 kHz over that of the loudest recent syllable
        ("distortion", np.float32),  # log odds that its last second is too distorted to read
    ]
)
_AS_BYTES = np.dtype((np.void, MEASURES.itemsize))  # NumPy copies these many times faster than named fields


@dataclass(frozen=True, eq=False, slots=True)
class Frames:
    """`values` are (n, 130): 65 LLDs and their deltas for each 10 ms. `measures` are (n,) of `MEASURES`."""

    values: Floats
    measures: Records

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Mask) -> Frames:
        if isinstance(rows, slice):
            return Frames(self.values[rows], self.measures[rows])
        return Frames(self.values[rows], selected(self.measures, rows))


NO_MEASURES: Records = np.empty(0, MEASURES)
NO_FRAMES = Frames(np.empty((0, 2 * LLD_COUNT), np.float32), NO_MEASURES)


def selected(measures: Records, rows: Mask) -> Records:
    return measures.view(_AS_BYTES)[rows].view(MEASURES)


def joined_measures(parts: Sequence[Records]) -> Records:
    return np.concatenate([part.view(_AS_BYTES) for part in parts]).view(MEASURES)


def joined(parts: Sequence[Frames]) -> Frames:
    parts = [part for part in parts if len(part)] or [NO_FRAMES]
    if len(parts) == 1:
        return parts[0]
    return Frames(np.concatenate([part.values for part in parts]), joined_measures([part.measures for part in parts]))


def unbroken(values: Floats) -> Frames:
    """Frames that follow one another without a pause, and of whose waveform nothing was measured."""
    measures = np.zeros(len(values), MEASURES)
    measures["time"] = measures["decided"] = np.arange(len(values))
    measures["zone"] = IN_SOUND
    return Frames(values, measures)
