"""Level normalisation: a gain that follows the loudest recent syllable, and a faint noise under the voice."""

import numpy as np

from monitor.frontend.activity import AWAKE, Placed
from monitor.frontend.meter import HIGH_PASS_HZ
from monitor.jit import kernel
from monitor.units import FRAME_SAMPLES, SAMPLE_RATE, Floats, Records

_TARGET_RMS = 0.05  # of the loudest syllable in the voice band, which leaves room for its peaks and its bass
_GAIN_STEP = 0.25  # share of the way to the wanted gain, each frame
_MASK_CORNER_HZ = 500
_MASK_DB = -19  # a faint noise under the voice hides the difference between a studio, a codec and a room


def _mask(frames: int = 256) -> Floats:
    """A loop of noise that falls off above `_MASK_CORNER_HZ`, as the noise of rooms does."""
    hertz = np.fft.rfftfreq(frames * FRAME_SAMPLES, 1 / SAMPLE_RATE)
    phases = np.random.RandomState(0).uniform(0, 2 * np.pi, len(hertz))  # a generator that never changes
    noise = np.fft.irfft(np.exp(1j * phases) * (hertz > HIGH_PASS_HZ) / np.hypot(1, hertz / _MASK_CORNER_HZ) ** 0.5)
    noise *= _TARGET_RMS * 10 ** (_MASK_DB / 20) / noise.std()
    return noise.astype(np.float32).reshape(frames, FRAME_SAMPLES)


_MASK = _mask()


class Leveller:
    """Gives (n, 160) samples, of which only the frames in zone AWAKE or above are filled in. No latency."""

    def __init__(self) -> None:
        self._gain = 0.0

    def push(self, placed: Placed) -> Floats:
        levelled = np.empty_like(placed.filtered)
        self._gain = _level(placed.filtered, placed.surroundings, self._gain, _MASK, levelled)
        return levelled


@kernel
def _level(filtered: Floats, surroundings: Records, gain: float, mask: Floats, levelled: Floats) -> float:
    for frame in range(len(filtered)):
        around = surroundings[frame]
        wanted = _TARGET_RMS / np.sqrt(around["peak"])
        before = gain or wanted
        gain = before * (wanted / before) ** _GAIN_STEP
        if around["zone"] >= AWAKE:
            # The mask starts afresh with each sound, so the same words meet the same noise whenever they come.
            noise, slope = mask[around["since_onset"] % len(mask)], (gain - before) / FRAME_SAMPLES
            for at in range(FRAME_SAMPLES):
                levelled[frame, at] = filtered[frame, at] * (before + slope * at) + noise[at]
    return gain
