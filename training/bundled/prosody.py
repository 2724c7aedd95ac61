"""Readers made slower and flatter, or quicker and livelier, with Praat.

Sleep loss is reported to slow speech and to change its melody. Readers differ in both from page to page, so the
starter's penalties would otherwise teach it to ignore them. The labels are ours, and rest on no rating.
"""

import wave
from pathlib import Path

import numpy as np

from monitor.errors import SleepgaugeError
from monitor.frontend.smile.binding import to_pcm
from monitor.storage.files import replacing
from monitor.units import SAMPLE_RATE, Floats

# For each label: the factors of duration and of the pitch range. Neutral goes through Praat too, so that its
# traces say nothing.
STYLES = {4: (0.87, 1.3), 5: (1.0, 1.0), 6: (1.2, 0.6), 7: (1.45, 0.25)}
_PITCH_LIMITS_HZ = (60, 500)


def restyle(samples: Floats, label: int, path: Path) -> None:
    """Write the speech in a style."""
    try:
        import parselmouth
    except ImportError:
        raise SleepgaugeError('Training the starter needs Praat. In a clone, run: pip install ".[dev]"') from None
    duration, pitch_range = STYLES[label]
    parselmouth.praat.run("random_initializeWithSeedUnsafelyButPredictably(1)")
    sound = parselmouth.Sound(samples.astype(float), SAMPLE_RATE)
    changed = parselmouth.praat.call(sound, "Change gender", *_PITCH_LIMITS_HZ, 1.0, 0, pitch_range, duration).values[0]
    with replacing(path) as scratch, wave.open(str(scratch), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(to_pcm(0.7 * changed / np.abs(changed).max()).tobytes())
