"""Four things about a voice that a listener can check: its pitch, its melody, its pace and its pauses."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from monitor.features.running import RunningFeatures, RunningSettings
from monitor.frontend.activity import IN_SOUND, SOUND_MARGIN_FRAMES
from monitor.frontend.frames import Frames
from monitor.frontend.settings import SPEECH_FRONT_END, FrontEndSettings
from monitor.frontend.smile import F0, LOUDNESS, MFCC
from monitor.jit import kernel, summing_kernel
from monitor.units import FRAME_RATE, Arrays, Floats, Records

_LONGEST_PAUSE_FRAMES = 2 * FRAME_RATE  # a longer silence is waiting, or the end of what there was to say
_LEAST_VOICED_FRAMES = 10
_QUARTILES_APART = 1.349  # in deviations of a normal curve; quartiles ignore the pitch tracker's octave jumps
# Counted syllables grow in number when speech is merely slowed, as more dips show. So the pace is taken from how
# soon loudness and vowel colour change: the lag at which they have made this share of the change to other speech.
_CHANGE_SHARE = 0.4
_LONGEST_LAG, _UNRELATED_LAG = 30, 25  # frames
_PACE_COLUMNS = [LOUDNESS, *range(MFCC.start, MFCC.start + 3)]
_PACE_COUNT = len(_PACE_COLUMNS)
# `python -m benchmarks.markers choose` picks these two.
BLUR_FRAMES = 0.5  # of that lag are due to the frames' own length and smoothing
SYLLABLE_LAGS = 7.0  # a syllable lasts so many times the rest

_ROW = np.dtype(
    [
        ("time", np.int64),
        ("pause_frames", np.int64),
        ("in_sound", bool),
        ("pitch", np.float32),
        ("sound", np.float32, _PACE_COUNT),
    ]
)


@dataclass(frozen=True)
class Markers:
    """Each is None where the speech does not give it."""

    pitch_hz: float | None = None  # the median
    pitch_spread_semitones: float | None = None  # as a deviation
    syllables_per_second: float | None = None  # while speaking; an estimate, not a count
    pause_share: float | None = None  # of the speech and the pauses within it

    @classmethod
    def of_vector(cls, vector: Floats) -> Markers:
        pitch, spread, rate, pauses = vector.tolist()
        if not pitch:
            return cls(pause_share=round(pauses, 3))
        return cls(round(pitch, 1), round(spread, 2), round(rate, 2) or None, round(pauses, 3))

    @classmethod
    def of_unordered(cls, values: Floats) -> Markers:
        """From (n, 130) frames in no order, which still have their pitch."""
        pitch, spread = _pitch(values[:, F0])
        return cls(round(pitch, 1), round(spread, 2)) if pitch else cls()


class MarkerSettings(RunningSettings, frozen=True, tag="markers"):
    pass


@dataclass(frozen=True)
class MarkerFeatures(RunningFeatures):
    """The vector has the fields of `Markers`, with 0 for None."""

    Settings = MarkerSettings

    settings: MarkerSettings

    @classmethod
    def learn(cls, clips: Iterable[Floats], front_end: FrontEndSettings, *, reads_narrowband: bool) -> MarkerFeatures:
        return cls(MarkerSettings(front_end, reads_narrowband))

    @classmethod
    def restore(cls, settings: MarkerSettings, arrays: Arrays) -> MarkerFeatures:
        return cls(settings)

    @classmethod
    def beside(cls, other: RunningSettings) -> MarkerFeatures:
        """For the frames of another kind."""
        return cls(MarkerSettings(other.front_end, other.reads_narrowband))

    @property
    def size(self) -> int:
        return 4

    def encode(self, frames: Frames) -> Records:
        rows, measures = np.empty(len(frames), _ROW), frames.measures
        rows["time"], rows["pause_frames"] = measures["time"], measures["pause_frames"]
        rows["in_sound"] = measures["zone"] == IN_SOUND
        rows["pitch"], rows["sound"] = frames.values[:, F0], frames.values[:, _PACE_COLUMNS]
        return rows.view(np.dtype((np.void, _ROW.itemsize)))  # which NumPy joins many times faster

    def describe(self, rows: Records) -> Floats:
        rows = rows.view(_ROW)
        frames, pause_frames = time_spoken(rows)
        rate = _rate(_in_sound(rows))
        return np.array([*_pitch(rows["pitch"]), rate, pause_frames / max(frames, 1)])

    def of_frames(self, frames: Frames) -> Markers:
        return Markers.of_vector(self.describe(self.encode(frames)))


SPEECH_MARKERS = MarkerFeatures(MarkerSettings(SPEECH_FRONT_END, reads_narrowband=True))


def _pitch(hertz: Floats) -> tuple[float, float]:
    voiced = np.sort(hertz[hertz > 0])
    if (count := len(voiced)) < _LEAST_VOICED_FRAMES:
        return 0.0, 0.0
    low, median, high = voiced[count // 4], voiced[count // 2], voiced[3 * count // 4]
    return float(median), float(12 * np.log2(high / low) / _QUARTILES_APART)


@kernel
def time_spoken(rows: Records) -> tuple[int, int]:
    """Frames of speech with the pauses within it, and of those pauses."""
    frames = pause_frames = 0
    silent = _LONGEST_PAUSE_FRAMES + 1
    for at in range(len(rows)):
        row = rows[at]
        if at and row["time"] - rows[at - 1]["time"] != row["pause_frames"] + 1:  # other speech was left out here
            silent = _LONGEST_PAUSE_FRAMES + 1
        silent += row["pause_frames"] + (not row["in_sound"])
        if row["in_sound"]:
            if 0 < silent <= _LONGEST_PAUSE_FRAMES - SOUND_MARGIN_FRAMES:
                frames, pause_frames = frames + silent, pause_frames + silent + SOUND_MARGIN_FRAMES
            frames, silent = frames + 1, 0
    return frames, min(frames, pause_frames)


def _rate(sound: Floats) -> float:
    """Syllables a second, from the (columns, n) values that the pace is taken from."""
    if sound.shape[1] < 2 * _LONGEST_LAG:
        return 0.0
    changes = mean_changes(sound, _LONGEST_LAG)
    wanted = _CHANGE_SHARE * changes[_UNRELATED_LAG:].mean()
    lag = float(np.interp(wanted, np.maximum.accumulate(changes), np.arange(len(changes))))
    return FRAME_RATE / (SYLLABLE_LAGS * max(lag - BLUR_FRAMES, 1))


@kernel
def _in_sound(rows: Records) -> Floats:
    """The (columns, n) values of the frames that are no pause."""
    columns, count = np.empty((_PACE_COUNT, rows["in_sound"].sum()), np.float32), 0
    for row in rows:
        if row["in_sound"]:
            for column in range(_PACE_COUNT):
                columns[column, count] = row["sound"][column]
            count += 1
    return columns


@summing_kernel
def mean_changes(columns: Floats, longest_lag: int) -> Floats:
    """For each lag from 0 on: the mean squared change over it, in variances, summed over the (columns, n)."""
    changes, count = np.zeros(longest_lag + 1), columns.shape[1] - longest_lag
    for number in range(len(columns)):
        column = columns[number]  # numba's iteration would forget that it is contiguous
        variance = column.var() + 1e-20
        for lag in range(1, longest_lag + 1):
            squares, ahead = np.float32(0), column[lag:]
            for at in range(count):
                change = ahead[at] - column[at]
                squares += change * change
            changes[lag] += squares / (variance * count)
    return changes
