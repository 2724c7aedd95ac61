"""The speech gate: a small network on statistics of the last second, and a rule that gathers its evidence."""

from functools import cache

import numpy as np

from monitor.frontend.level import IN_SOUND, NEAR_SOUND, TIME, ZONE
from monitor.frontend.smile import F0, GAIN_DEPENDENT
from monitor.jit import kernel
from monitor.places import ASSETS
from monitor.storage.archive import read_archive
from monitor.units import LLD_COUNT, Arrays, Floats, Ints, Mask

STEP_FRAMES = 10
CONTEXT_FRAMES = 100
STATISTIC_COUNT = 3 * LLD_COUNT
_BACKFILL_FRAMES = 150  # when the gate opens, it admits the start of the sound that opened it
_MAX_STEP_EVIDENCE = 4.0  # log odds; no single step opens the gate
_OPEN_EVIDENCE = 10.0
_CAUTION = 1.25  # log odds; the world has more kinds of noise than training had
_VOICED_FRAMES = 3  # of a step
_PAUSE_FRAMES = 100  # after this long without sound, speech has to prove itself again
_LOGGED = np.isin(np.arange(LLD_COUNT), GAIN_DEPENDENT)


@cache
def bundled_weights() -> Arrays:
    return read_archive(ASSETS / "gate.npz", "speech gate")[1]


def statistics(frames: Floats, stops: Ints) -> Floats:
    """Mean, log deviation and log mean change of each LLD over the second before each stop.

    None of them depends on gain, so that one gate serves front ends with and without level normalisation.
    """
    llds = frames[:, :LLD_COUNT].copy()
    llds[:, _LOGGED] = np.log(np.abs(llds[:, _LOGGED]) + np.float32(1e-12))
    found = np.zeros((len(stops), 3, LLD_COUNT), np.float32)
    _moments(llds, stops, found)
    found[:, 0, _LOGGED] = 0
    np.log(found[:, 1:] + np.float32(1e-4), out=found[:, 1:])
    return found.reshape(len(stops), STATISTIC_COUNT)


@kernel
def _moments(llds: Floats, stops: Ints, found: Floats) -> None:
    for step in range(len(stops)):
        start, stop = max(0, stops[step] - CONTEXT_FRAMES), stops[step]
        mean, spread, change, last = found[step, 0], found[step, 1], found[step, 2], llds[stop - 1]
        for frame in range(start, stop):
            row, previous = llds[frame], llds[max(start, frame - 1)]
            for lld in range(len(row)):
                offset = row[lld] - last[lld]  # sums of offsets lose no precision to a large mean
                mean[lld] += offset
                spread[lld] += offset * offset
                change[lld] += abs(row[lld] - previous[lld])
        for lld in range(len(mean)):
            offset = mean[lld] / (stop - start)
            mean[lld] = last[lld] + offset
            spread[lld] = np.sqrt(max(0.0, spread[lld] / (stop - start) - offset * offset))
            change[lld] /= stop - start


def log_odds(found: Floats, weights: Arrays) -> Floats:
    """How much each row of `statistics` sounds like speech."""
    # In double precision, BLAS's rounding cannot make a decision depend on the block size.
    hidden = np.maximum(found.astype(np.float64) @ weights["hidden"] + weights["hidden_bias"], 0)
    odds: Floats = hidden @ weights["output"] + weights["output_bias"]
    return odds


def judged_stops(marks: Floats, first: int = 0) -> Ints:
    """The ends of the steps, from row `first` on, that are near a sound."""
    starts = np.arange(first, len(marks), STEP_FRAMES)
    if not len(starts):
        return starts
    near = np.maximum.reduceat(marks[:, ZONE], starts) >= NEAR_SOUND
    return np.minimum(starts[near] + STEP_FRAMES, len(marks))


class Gate:
    """Passes the frames of speech. Step: 100 ms; at the start of speech it needs 300 ms or more.

    A passed frame's `TIME` becomes the moment of the decision. With `keep_pauses`, the short pauses in and
    around speech pass too.
    """

    def __init__(self, *, keep_pauses: bool, weights: Arrays | None = None) -> None:
        self._weights = weights or bundled_weights()
        self._least_zone = NEAR_SOUND if keep_pauses else IN_SOUND
        self._frames: Floats = np.empty((0, 2 * LLD_COUNT), np.float32)
        self._marks: Floats = np.empty((0, 6))
        self._judged = 0  # rows that whole steps have covered
        self._waiting = 0  # the first row that may yet be admitted
        self._evidence = 0.0
        self._open = False
        self._last_step_time = 0.0

    @property
    def unjudged(self) -> Floats:
        """The marks of the frames that wait for their step to fill."""
        return self._marks[self._judged :]

    def push(self, frames: Floats, marks: Floats, *, last: bool = False) -> tuple[Floats, Floats]:
        frames, marks = np.concatenate([self._frames, frames]), np.concatenate([self._marks, marks])
        whole = len(frames) if last else len(frames) - (len(frames) - self._judged) % STEP_FRAMES
        stops = judged_stops(marks[:whole], self._judged)
        decided = np.full(len(frames), -1.0)
        if len(stops):
            voiced = np.concatenate([[0], np.cumsum(frames[:, F0] > 0)])
            has_voice = voiced[stops] - voiced[np.maximum(stops - STEP_FRAMES, 0)] >= _VOICED_FRAMES
            odds = log_odds(statistics(frames, stops), self._weights) - _CAUTION
            self._decide(stops, odds, has_voice, marks, decided)
        passed: Mask = (decided >= 0) & (marks[:, ZONE] >= self._least_zone)
        passed_marks = marks[passed]
        passed_marks[:, TIME] = decided[passed]
        dropped = max(0, whole - _BACKFILL_FRAMES)
        self._frames, self._marks = frames[dropped:], marks[dropped:]
        self._judged, self._waiting = whole - dropped, max(0, self._waiting - dropped)
        return frames[passed], passed_marks

    def _decide(self, stops: Ints, odds: Floats, has_voice: Mask, marks: Floats, decided: Floats) -> None:
        odds = odds.clip(-_MAX_STEP_EVIDENCE, _MAX_STEP_EVIDENCE)
        ends = marks[stops - 1]
        columns = stops, odds, has_voice, ends[:, TIME], ends[:, ZONE]
        for stop, step, voice, time, zone in zip(*(column.tolist() for column in columns), strict=True):
            if time - self._last_step_time > _PAUSE_FRAMES:
                self._evidence, self._open = 0.0, False
            if not (voice or self._open):  # clicks and sneezes cannot open the gate
                step = min(step, 0.0)
            if zone == IN_SOUND:  # a pause is no evidence either way
                self._last_step_time = time
                self._evidence = min(max(self._evidence + step, 0.0), _OPEN_EVIDENCE)
            self._open = self._evidence >= _OPEN_EVIDENCE or (self._open and self._evidence > 0)
            if self._open and (step > 0 or zone != IN_SOUND):
                decided[max(self._waiting, stop - _BACKFILL_FRAMES) : stop] = time
                self._waiting = stop
            elif self._evidence == 0:  # what came before the last few steps was not speech
                self._waiting = max(self._waiting, stop - 5 * STEP_FRAMES)
