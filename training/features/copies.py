"""Training copies: a clip as other rooms, microphones and lines would give it."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from monitor.units import SAMPLE_RATE, Floats, Ints, Mask
from training.features import processing, rooms

_NOISE_SECONDS = 4
_LEAST_COPIED_CLIPS = 100  # however long they are; fewer would meet too few rooms

# Each takes the samples, a generator for the setting (which a speaker's like clips share), and one for the rest.
type Change = Callable[[Floats, Generator, Generator], Floats]


def _with_noise(samples: Floats, low_db: float, high_db: float, setting: Generator, rng: Generator) -> Floats:
    snr_db, noise = setting.uniform(low_db, high_db), rooms.random_noise(_NOISE_SECONDS * SAMPLE_RATE, setting)
    return rooms.mix(samples, np.roll(noise, rng.integers(len(noise))), snr_db)


def _thin(samples: Floats, setting: Generator, _: Generator) -> Floats:
    return rooms.high_pass(samples, setting.uniform(180, 350), int(setting.integers(2, 7)))


def _noisy(samples: Floats, setting: Generator, rng: Generator) -> Floats:
    return _with_noise(samples, 8, 18, setting, rng)


def _reverberant(samples: Floats, setting: Generator, _: Generator) -> Floats:
    return rooms.convolve(samples, rooms.random_response(setting))


def _coloured(samples: Floats, setting: Generator, _: Generator) -> Floats:
    return rooms.colour(samples, setting)


def _far(samples: Floats, setting: Generator, rng: Generator) -> Floats:
    return _with_noise(rooms.colour(_reverberant(samples, setting, rng), setting), 15, 35, setting, rng)


def _narrow(samples: Floats, *_: Generator) -> Floats:
    return rooms.band_limit(samples, 8000)


def _on_the_telephone(samples: Floats, setting: Generator, _: Generator) -> Floats:
    return processing.telephone(samples, setting)


def _on_a_headset(samples: Floats, setting: Generator, _: Generator) -> Floats:
    return processing.headset(samples, setting)


def compressed(samples: Floats, setting: Generator, rng: Generator) -> Floats:
    samples = _with_noise(samples, 40, 60, setting, rng)
    return processing.compress(samples, setting.uniform(2.5, 5), setting.uniform(15, 32), setting)


def gated(samples: Floats, setting: Generator, rng: Generator) -> Floats:
    return processing.noise_gate(_with_noise(samples, 17, 50, setting, rng), setting.uniform(0.25, 0.55), setting)


def denoised(samples: Floats, setting: Generator, rng: Generator) -> Floats:
    return processing.denoise(_with_noise(samples, 12, 28, setting, rng), setting)


def mangled(samples: Floats, setting: Generator, rng: Generator) -> Floats:
    """Too far gone to read: loud noise that a gate or a denoiser hides, or a voice squeezed flat."""
    if (draw := setting.random()) < 0.35:
        samples = _with_noise(samples, 40, 60, setting, rng)
        return processing.compress(samples, setting.uniform(8, 20), setting.uniform(35, 55), setting)
    if draw < 0.9:
        return processing.noise_gate(_with_noise(samples, -1, 6, setting, rng), setting.uniform(0.3, 0.65), setting)
    return processing.denoise(_with_noise(samples, -5, 0, setting, rng), setting)


# Neighbours differ in kind, so that any few in a row are a fair mixture.
CHANGES: tuple[Change, ...] = (
    _reverberant,
    _on_the_telephone,
    _noisy,
    compressed,
    _thin,
    gated,
    _far,
    _narrow,
    denoised,
    _reverberant,
    _noisy,
    _on_a_headset,
    compressed,
    _coloured,
    gated,
    _on_the_telephone,
    _noisy,
)


def training_copy(samples: Floats, change: Change, setting: Generator, rng: Generator) -> Floats:
    samples = samples * np.float32(0.3 / (np.abs(samples).max(initial=0) + 1e-20))
    # In a stream, pauses lie around the words, and fill with noise and echoes.
    samples = change(np.pad(samples, [int(rng.uniform(0.1, 0.5) * SAMPLE_RATE) for _ in range(2)]), setting, rng)
    return samples * np.float32(0.3 / (np.abs(samples).max() + 1e-20))


def choose_clips(wanted: Mask, groups: Ints, seconds: Floats, limit_seconds: float) -> Mask:
    """As many of the `wanted` clips as fit the limit, to get copies.

    It takes a few of one group, and then a few of another: a room's effect on a voice shows only over several clips,
    and each group brings new rooms.
    """
    rng, rows = np.random.default_rng(0), np.flatnonzero(wanted)
    if not len(rows):
        return wanted
    count = max(_LEAST_COPIED_CLIPS, limit_seconds / max(float(seconds[rows].mean()), 1e-9))
    rows = rng.permutation(rows)
    rows = rows[np.argsort(groups[rows], kind="stable")]
    ranks = np.arange(len(rows)) - groups[rows].searchsorted(groups[rows])
    turns = rng.permutation(groups.max() + 1)[groups[rows]]
    rows = rows[np.lexsort((turns, ranks // round(count**0.5 / 2)))]
    within_limit = int(seconds[rows].cumsum().searchsorted(limit_seconds, side="right"))
    return np.isin(np.arange(len(wanted)), rows[: max(_LEAST_COPIED_CLIPS, within_limit)])
