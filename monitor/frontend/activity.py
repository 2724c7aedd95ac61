"""Where there is sound: each frame against the quietest and the loudest moments around it."""

from dataclasses import dataclass

import numpy as np

from monitor.frontend.meter import Metered
from monitor.jit import kernel
from monitor.units import FRAME_SAMPLES, Floats, Records

LOOKAHEAD_FRAMES = 20  # the gain is in place, and openSMILE awake, before a word starts

# Zones: DEAD and RESTING frames never reach openSMILE; AWAKE ones push earlier frames through it.
DEAD, RESTING, AWAKE, NEAR_SOUND, IN_SOUND = range(5)

SURROUNDINGS = np.dtype(
    [
        ("time", np.int64),
        ("zone", np.int64),
        ("since_onset", np.int64),  # frames since the latest sound began
        ("floor", np.float64),  # energy of the quietest recent moment
        ("peak", np.float64),  # and of the loudest recent syllable
        ("widest_swing", np.float64),
        # The frame's own, as in `meter.ENERGIES`.
        ("syllable", np.float64),
        ("treble", np.float64),
        ("offset", np.float64),
    ]
)

FAINTEST = 1e-12  # mean square; -120 dB of full scale
_HISTORY = 256  # frames of energies kept; a power of two, and more than any span below
_FLOOR_FRAMES = 200  # running speech has a pause this often
_PEAK_FRAMES = 150  # with so short a memory, a clip and the same words hours into a stream come out alike
_ABOVE_FLOOR = 10**0.7  # a fan or a hiss stays within 7 dB of its own minimum
_BELOW_PEAK = 10**-2.4  # breaths and echoes 24 dB under the voice are pauses
_SOUND_BEFORE, _SOUND_AFTER = 5, 15  # frames around a sound that belong to it
SOUND_MARGIN_FRAMES = _SOUND_BEFORE + _SOUND_AFTER  # so a pause is this much longer than its gap
_NEAR_FRAMES = 50
_AWAKE_FRAMES = 64  # after the last NEAR_SOUND frame: openSMILE's lag, the deltas and a step of the gate
_DEAD_FRAMES = 210  # of exact zeros; a longer run than an edited pause
_LONG_AGO = -(2**40)

_STATE = np.dtype([(name, np.int64) for name in ("known", "zero_frames", "last_near", "last_sound", "onset")])


@dataclass(frozen=True, eq=False)
class Placed:
    """(n, 160) samples as they came and high-passed, and (n,) of `SURROUNDINGS`."""

    raw: Floats
    filtered: Floats
    surroundings: Records


class Activity:
    """Step: 10 ms. Latency: `LOOKAHEAD_FRAMES`."""

    def __init__(self) -> None:
        self._raw = self._filtered = np.empty((0, FRAME_SAMPLES), np.float32)
        self._history = np.zeros((5, _HISTORY))
        self._state = np.array([(0, 0, _LONG_AGO, _LONG_AGO, 0)], _STATE)

    def push(self, metered: Metered, *, last: bool = False) -> Placed:
        raw, filtered = np.concatenate([self._raw, metered.raw]), np.concatenate([self._filtered, metered.filtered])
        count = len(raw) if last else max(0, len(raw) - LOOKAHEAD_FRAMES)
        surroundings = np.empty(count, SURROUNDINGS)
        _place(metered.energies, len(self._raw), self._history, self._state, surroundings)
        self._raw, self._filtered = raw[count:], filtered[count:]
        return Placed(raw[:count], filtered[:count], surroundings)


@kernel
def _extreme(ring: Floats, start: int, stop: int, sign: float) -> float:
    """The largest (sign 1) or smallest (sign -1) entry of a ring, over the frames in a range."""
    found = -np.inf
    for frame in range(max(start, 0), stop):
        found = max(found, sign * ring[frame & (_HISTORY - 1)])
    return sign * found


@kernel
def _place(energies: Records, held: int, history: Floats, states: Records, surroundings: Records) -> None:
    state = states[0]
    brief, syllable, swing, treble, offset = history[0], history[1], history[2], history[3], history[4]
    first_new = state["known"]
    for step in range(len(surroundings) + 1):  # the extra step only takes in the remaining energies
        time = first_new - held + step
        while state["known"] < min(time + LOOKAHEAD_FRAMES + 1, first_new + len(energies)):
            new, slot = energies[state["known"] - first_new], state["known"] % _HISTORY
            brief[slot], syllable[slot], swing[slot] = new["brief"], new["syllable"], new["swing"]
            treble[slot], offset[slot], state["zero_frames"] = new["treble"], new["offset"], new["zero_frames"]
            state["known"] += 1
        if step == len(surroundings):
            break
        found, known, slot = surroundings[step], state["known"], time % _HISTORY
        floor = max(_extreme(brief, known - _FLOOR_FRAMES, known, -1.0), FAINTEST)
        peak = max(_extreme(syllable, time - _PEAK_FRAMES, known, 1.0), FAINTEST)
        if _extreme(brief, time - _NEAR_FRAMES, known, 1.0) > floor * _ABOVE_FLOOR:
            state["last_near"] = time
            nearby = _extreme(brief, time - _SOUND_AFTER, min(known, time + _SOUND_BEFORE + 1), 1.0)
            zone = IN_SOUND if nearby > max(floor * _ABOVE_FLOOR, peak * _BELOW_PEAK) else NEAR_SOUND
        elif time - state["last_near"] <= _AWAKE_FRAMES:
            zone = AWAKE
        else:
            zone = DEAD if state["zero_frames"] >= _DEAD_FRAMES else RESTING
        if zone == IN_SOUND:
            if time - state["last_sound"] > 1:
                state["onset"] = time
            state["last_sound"] = time
        found["time"], found["zone"], found["since_onset"] = time, zone, time - state["onset"]
        found["floor"], found["peak"] = floor, peak
        found["widest_swing"] = _extreme(swing, time - _NEAR_FRAMES, known, 1.0) if zone >= AWAKE else 0.0
        found["syllable"], found["treble"], found["offset"] = syllable[slot], treble[slot], offset[slot]
