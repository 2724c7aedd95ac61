"""Level normalisation, and the measurements of the waveform that later stages decide on.

The gain follows the loudest syllable of the last second and a half. With so short a memory, a clip and
the same words hours into a stream come out alike.
"""

import numpy as np

from monitor.jit import kernel
from monitor.units import FRAME_SAMPLES, SAMPLE_RATE, Floats

LOOKAHEAD_FRAMES = 20  # the gain is in place, and openSMILE awake, before a word starts

# Columns of the marks that travel with each frame.
TIME, ZONE, PEAK_TO_FLOOR_DB, CLIPPED_SHARE, TREBLE_SHARE, LEVEL_DB = range(6)
# Zones: DEAD and RESTING frames never reach openSMILE; AWAKE ones push earlier frames through it.
DEAD, RESTING, AWAKE, NEAR_SOUND, IN_SOUND = range(5)

_HISTORY = 256  # frames of measurements kept; more than any span below
_FLOOR_FRAMES = 200  # running speech has a pause this often
_PEAK_FRAMES = 150 + LOOKAHEAD_FRAMES
_SYLLABLE_FRAMES = 10
_BRIEF_FRAMES = 4
_ABOVE_FLOOR = 10**0.7  # a fan or a hiss stays within 7 dB of its own minimum
_BELOW_PEAK = 10**-2.4  # breaths and echoes 24 dB under the voice are pauses
_FAINTEST = 1e-12  # mean square; -120 dB of full scale
_SOUND_BEFORE, _SOUND_AFTER = 5, 15  # frames around a sound that belong to it
_NEAR_FRAMES = 50
_AWAKE_FRAMES = 64  # after the last NEAR_SOUND frame: openSMILE's lag, the deltas and a step of the gate
_DEAD_FRAMES = 210  # of exact zeros; a longer run than an edited pause
_TARGET_RMS = 0.05  # of the loudest syllable in the voice band, which leaves room for its peaks and its bass
_VOICE_BAND_HZ = (350, 2500)  # levels are measured here, clear of rumble, birds and a microphone's bass
_GAIN_STEP = 0.25  # share of the way to the wanted gain, each frame
_FLAT_TOP = 0.8  # samples above this share of the recent maximum count as clipped
_HIGH_PASS_HZ = 60  # removes offset and rumble; the fundamental above it is one of the best cues
_MASK_CORNER_HZ = 500
_MASK_DB = -19  # a faint noise under the voice hides the difference between a studio, a codec and a room


def _mask(frames: int = 256) -> Floats:
    """A loop of noise that falls off above `_MASK_CORNER_HZ`, as the noise of rooms does."""
    hertz = np.fft.rfftfreq(frames * FRAME_SAMPLES, 1 / SAMPLE_RATE)
    phases = np.random.RandomState(0).uniform(0, 2 * np.pi, len(hertz))  # a generator that never changes
    noise = np.fft.irfft(np.exp(1j * phases) * (hertz > _HIGH_PASS_HZ) / np.hypot(1, hertz / _MASK_CORNER_HZ) ** 0.5)
    noise *= _TARGET_RMS * 10 ** (_MASK_DB / 20) / noise.std()
    return noise.astype(np.float32).reshape(frames, FRAME_SAMPLES)


def _treble_taps(length: int = 32, cutoff_hz: float = 5000) -> Floats:
    """A windowed-sinc high-pass that lets nothing of the telephone band through."""
    offsets, width = np.arange(length) - length // 2, 2 * cutoff_hz / SAMPLE_RATE
    taps: Floats = ((offsets == 0) - width * np.sinc(width * offsets)) * np.blackman(length + 1)[:-1]
    return taps.astype(np.float32)


_POLE, _LOW_POLE, _HIGH_POLE = np.exp(-2 * np.pi * np.array([_HIGH_PASS_HZ, *_VOICE_BAND_HZ]) / SAMPLE_RATE).tolist()
_TAPS = _treble_taps()
_MASK = _mask()
_ENERGY, _BRIEF, _SYLLABLE, _MAXIMUM, _TREBLE = range(5)
_GAIN, _LAST_NEAR, _ZEROS, _LAST_SOUND, _ONSET = range(5)


class Leveller:
    """Samples to (n, 160) frames of samples and their (n, 6) marks. Latency: `LOOKAHEAD_FRAMES`.

    Without `normalise` the samples pass unchanged, and are only measured.
    """

    def __init__(self, *, normalise: bool) -> None:
        self._normalise = normalise
        self._rest: Floats = np.empty(0, np.float32)
        self._frames = 0
        self._filter = np.zeros(7)
        self._delay = np.zeros((LOOKAHEAD_FRAMES + 1, 2, FRAME_SAMPLES), np.float32)
        self._history = np.zeros((5, _HISTORY))
        self._state = np.array([0.0, -np.inf, 0.0, -np.inf, 0.0])

    def push(self, samples: Floats, *, last: bool = False) -> tuple[Floats, Floats]:
        samples = np.concatenate([self._rest, samples])
        count = len(samples) // FRAME_SAMPLES
        self._rest = samples[count * FRAME_SAMPLES :].copy()
        steps = count + last * LOOKAHEAD_FRAMES
        out, marks = np.empty((steps, FRAME_SAMPLES), np.float32), np.empty((steps, 6))
        frames = samples[: count * FRAME_SAMPLES].reshape(count, FRAME_SAMPLES)
        memory = self._filter, self._delay, self._history, self._state
        _level(frames, self._frames, self._normalise, _MASK, *memory, out, marks)
        early = max(0, LOOKAHEAD_FRAMES - self._frames)
        self._frames += steps
        return out[early:], marks[early:]


@kernel
def _extreme(row: Floats, start: int, stop: int, sign: float) -> float:
    """The largest (sign 1) or smallest (sign -1) entry of a ring, over the frames in a range."""
    found = -np.inf
    for frame in range(max(start, 0), stop):
        found = max(found, sign * row[frame & (_HISTORY - 1)])
    return sign * found


@kernel
def _measure(samples: Floats, now: int, memory: Floats, pair: Floats, history: Floats) -> None:
    """Keep one frame as it came and high-passed in `pair`, and enter it in the history."""
    energy = maximum = treble = 0.0
    raw, once, clean, thin, thinner, soft, band = memory
    for at in range(FRAME_SAMPLES):
        value: float = np.float64(samples[at])
        maximum = max(maximum, abs(value))
        # First-order sections, in pairs. The tiny terms keep silence from decaying into slow subnormals.
        change, raw = value - raw + 1e-30, value
        before, once = once, _POLE * once + change
        clean = _POLE * clean + (once - before + 1e-30)
        before, thin = thin, _LOW_POLE * thin + change
        thinner = _LOW_POLE * thinner + (thin - before + 1e-30)
        soft = _HIGH_POLE * soft + (1 - _HIGH_POLE) * thinner
        band = _HIGH_POLE * band + (1 - _HIGH_POLE) * soft
        pair[0, at], pair[1, at] = value, clean
        energy += band * band
    for at, kept in enumerate((raw, once, clean, thin, thinner, soft, band)):
        memory[at] = kept
    for start in range(0, FRAME_SAMPLES, len(_TAPS)):
        value = 0.0
        for tap in range(len(_TAPS)):
            value += _TAPS[tap] * samples[start + tap]
        treble += value * value
    slot = now % _HISTORY
    history[_ENERGY, slot] = energy / FRAME_SAMPLES
    history[_MAXIMUM, slot] = maximum
    history[_TREBLE, slot] = treble * len(_TAPS) / FRAME_SAMPLES
    for row, span in ((_BRIEF, _BRIEF_FRAMES), (_SYLLABLE, _SYLLABLE_FRAMES)):
        total = 0.0
        for frame in range(max(0, now + 1 - span), now + 1):
            total += history[_ENERGY, frame % _HISTORY]
        history[row, slot] = total / min(span, now + 1)


@kernel
def _level(
    frames: Floats,
    first: int,
    normalise: bool,
    mask: Floats,
    memory: Floats,
    delay: Floats,
    history: Floats,
    state: Floats,
    out: Floats,
    marks: Floats,
) -> None:
    for step in range(len(out)):
        now = first + step
        if step < len(frames):
            _measure(frames[step], now, memory, delay[now % len(delay)], history)
            state[_ZEROS] = state[_ZEROS] + 1 if history[_MAXIMUM, now % _HISTORY] == 0 else 0
        time, known = now - LOOKAHEAD_FRAMES, min(now + 1, first + len(frames))
        if time < 0:
            continue
        brief = history[_BRIEF]
        floor = max(_extreme(brief, known - _FLOOR_FRAMES, known, -1.0), _FAINTEST)
        peak = max(_extreme(history[_SYLLABLE], now - _PEAK_FRAMES, known, 1.0), _FAINTEST)
        if _extreme(brief, time - _NEAR_FRAMES, known, 1.0) > floor * _ABOVE_FLOOR:
            state[_LAST_NEAR] = time
            nearby = _extreme(brief, time - _SOUND_AFTER, min(known, time + _SOUND_BEFORE + 1), 1.0)
            zone = IN_SOUND if nearby > max(floor * _ABOVE_FLOOR, peak * _BELOW_PEAK) else NEAR_SOUND
        elif time - state[_LAST_NEAR] <= _AWAKE_FRAMES:
            zone = AWAKE
        else:
            zone = DEAD if state[_ZEROS] >= _DEAD_FRAMES else RESTING
        if zone == IN_SOUND:
            if time - state[_LAST_SOUND] > 1:
                state[_ONSET] = time
            state[_LAST_SOUND] = time
        slot = time % _HISTORY
        marks[step, TIME], marks[step, ZONE] = time, zone
        marks[step, LEVEL_DB] = 10 * np.log10(max(history[_SYLLABLE, slot], _FAINTEST))
        wanted = _TARGET_RMS / np.sqrt(peak)
        before = state[_GAIN] or wanted
        state[_GAIN] = before * (wanted / before) ** _GAIN_STEP
        if zone < AWAKE:
            continue
        raw, filtered = delay[time % len(delay), 0], delay[time % len(delay), 1]
        top = _FLAT_TOP * _extreme(history[_MAXIMUM], time - _NEAR_FRAMES, known, 1.0)
        # The mask starts afresh with each sound, so the same words meet the same noise whenever they come.
        noise = mask[int(time - state[_ONSET]) % len(mask)]
        clipped, slope = 0, (state[_GAIN] - before) / FRAME_SAMPLES
        for at in range(FRAME_SAMPLES):
            clipped += abs(raw[at]) > top
            levelled = filtered[at] * (before + slope * at) + noise[at]
            out[step, at] = levelled if normalise else raw[at]
        marks[step, PEAK_TO_FLOOR_DB] = min(10 * np.log10(peak / floor), 60.0)
        marks[step, CLIPPED_SHARE] = clipped / FRAME_SAMPLES
        marks[step, TREBLE_SHARE] = history[_TREBLE, slot] / peak
