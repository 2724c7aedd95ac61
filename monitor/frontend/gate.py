"""The speech gate: a small network on statistics of the last second, and a rule that gathers its evidence.

A second network on the same statistics notes how distorted the speech is, for admission to judge.
"""

from functools import cache

import numpy as np

from monitor.frontend.activity import IN_SOUND, NEAR_SOUND
from monitor.frontend.frames import NO_FRAMES, Frames, joined
from monitor.frontend.smile import F0, GAIN_DEPENDENT
from monitor.jit import kernel
from monitor.places import ASSETS
from monitor.storage.archive import read_archive, within
from monitor.units import LLD_COUNT, Arrays, Floats, Ints, Mask, Records

STEP_FRAMES = 10
CONTEXT_FRAMES = 100
STATISTIC_COUNT = 3 * LLD_COUNT
_BACKFILL_FRAMES = 150  # when the gate opens, it admits the start of the sound that opened it
MAX_STEP_EVIDENCE = 4.0  # log odds; no single step opens the gate
_OPEN_EVIDENCE = 10.0
# `python -m benchmarks.gate choose` picks these two.
CAUTION = 0.5  # log odds; the world has more kinds of noise than training had
UNVOICED_CAUTION = 4.0  # more of it, to open without a pitch: a sneeze has none, but nor has a low, creaky voice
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
    """One network's judgement of each row of `statistics`."""
    # In double precision, BLAS's rounding cannot make a decision depend on the block size.
    hidden = np.maximum(found.astype(np.float64) @ weights["hidden"] + weights["hidden_bias"], 0)
    odds: Floats = hidden @ weights["output"] + weights["output_bias"]
    return odds


def judged_stops(measures: Records, first: int = 0) -> Ints:
    """The ends of the steps, from row `first` on, that are near a sound."""
    starts = np.arange(first, len(measures), STEP_FRAMES)
    if not len(starts):
        return starts
    near = np.maximum.reduceat(measures["zone"], starts) >= NEAR_SOUND
    return np.minimum(starts[near] + STEP_FRAMES, len(measures))


class Gate:
    """Passes the frames of speech. Step: 100 ms; at the start of speech it needs 300 ms or more.

    With `keep_pauses`, the short pauses in and around speech pass too.
    """

    def __init__(self, *, keep_pauses: bool, weights: Arrays | None = None) -> None:
        self._speech, self._distortion = (
            within(weights or bundled_weights(), name) for name in ("speech", "distortion")
        )
        self._least_zone = NEAR_SOUND if keep_pauses else IN_SOUND
        self._frames = NO_FRAMES
        self._judged = 0  # rows that whole steps have covered
        self._waiting = 0  # the first row that may yet be admitted
        self._evidence = 0.0
        self._open = False
        self._last_step_time = 0
        self._last_passed_time = -1

    @property
    def unjudged(self) -> Records:
        """The measures of the frames that wait for their step to fill."""
        return self._frames.measures[self._judged :]

    def push(self, frames: Frames, *, last: bool = False) -> Frames:
        frames = joined([self._frames, frames])
        whole = len(frames) if last else len(frames) - (len(frames) - self._judged) % STEP_FRAMES
        stops = judged_stops(frames.measures[:whole], self._judged)
        decided = np.full(len(frames), -1)
        if len(stops):
            voiced = np.concatenate([[0], np.cumsum(frames.values[:, F0] > 0)])
            has_voice = voiced[stops] - voiced[np.maximum(stops - STEP_FRAMES, 0)] >= _VOICED_FRAMES
            found = statistics(frames.values, stops)
            self._decide(stops, log_odds(found, self._speech) - CAUTION, has_voice, frames.measures, decided)
            distortion = np.zeros(-(-(whole - self._judged) // STEP_FRAMES))
            distortion[(stops - 1 - self._judged) // STEP_FRAMES] = log_odds(found, self._distortion)
            distortion = distortion.clip(-MAX_STEP_EVIDENCE, MAX_STEP_EVIDENCE).repeat(STEP_FRAMES)
            frames.measures["distortion"][self._judged : whole] = distortion[: whole - self._judged]
        passes: Mask = (decided >= 0) & (frames.measures["zone"] >= self._least_zone)
        passed = frames[passes]
        if len(passed):
            times = passed.measures["time"]
            passed.measures["decided"] = decided[passes]
            passed.measures["pause_frames"] = times - np.concatenate([[self._last_passed_time], times[:-1]]) - 1
            self._last_passed_time = times[-1]
        dropped = max(0, whole - _BACKFILL_FRAMES)
        self._frames = frames[dropped:]
        self._judged, self._waiting = whole - dropped, max(0, self._waiting - dropped)
        return passed

    def _decide(self, stops: Ints, odds: Floats, has_voice: Mask, measures: Records, decided: Ints) -> None:
        columns = stops, odds, has_voice, measures["time"][stops - 1], measures["zone"][stops - 1]
        for stop, step, voice, time, zone in zip(*(column.tolist() for column in columns), strict=True):
            if time - self._last_step_time > _PAUSE_FRAMES:
                self._evidence, self._open = 0.0, False
            if not (voice or self._open) and step > 0:
                step = max(step - UNVOICED_CAUTION, 0.0)
            step = min(max(step, -MAX_STEP_EVIDENCE), MAX_STEP_EVIDENCE)
            if zone == IN_SOUND:  # a pause is no evidence either way
                self._last_step_time = time
                self._evidence = min(max(self._evidence + step, 0.0), _OPEN_EVIDENCE)
            self._open = self._evidence >= _OPEN_EVIDENCE or (self._open and self._evidence > 0)
            if self._open and (step > 0 or zone != IN_SOUND):
                decided[max(self._waiting, stop - _BACKFILL_FRAMES) : stop] = time
                self._waiting = stop
            elif self._evidence == 0:  # what came before the last few steps was not speech
                self._waiting = max(self._waiting, stop - 5 * STEP_FRAMES)
