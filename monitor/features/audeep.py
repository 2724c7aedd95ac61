"""auDeep's representations as a model's features. Encoding needs NumPy alone; only training needs PyTorch."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from monitor.features.base import Features
from monitor.storage.archive import within
from monitor.units import Arrays, Floats


class SpectrogramSettings(Struct, frozen=True, forbid_unknown_fields=True):
    seconds: Annotated[float, Meta(ge=0.5, le=30)] = 4.0  # clips are cut or padded to this
    window_seconds: Annotated[float, Meta(ge=0.01, le=0.5)] = 0.08  # windows overlap by half
    mel_bands: Annotated[int, Meta(ge=4, le=512)] = 128


class AudeepSettings(Struct, frozen=True, tag="audeep", tag_field="kind"):
    sample_rate: Annotated[int, Meta(ge=16_000, le=96_000)]
    spectrogram: SpectrogramSettings
    clip_db: Annotated[tuple[Annotated[float, Meta(lt=0)], ...], Meta(min_length=1)]  # one encoder for each
    centred: bool = False  # a model that does not say so read the start of each clip


@cache
def _mel_filters(sample_rate: int, length: int, bands: int) -> Floats:
    mels = np.log1p(np.fft.rfftfreq(length, 1 / sample_rate) / 700)
    centres, width = np.linspace(0, mels[-1], bands + 2, retstep=True)
    return np.asarray(np.maximum(0, 1 - np.abs(mels[:, None] - centres[1:-1]) / width), np.float32)


def spectrogram(samples: Floats, sample_rate: int, settings: SpectrogramSettings, *, centred: bool) -> Floats:
    """(steps, bands) mel power, in dB below its maximum. A `centred` clip is cut or padded at both ends."""
    total, length = round(settings.seconds * sample_rate), round(settings.window_seconds * sample_rate)
    before = abs(len(samples) - total) // 2 if centred else 0
    if len(samples) > total:
        samples = samples[before : before + total]
    else:
        samples = np.pad(samples, (before, total - len(samples) - before))
    windows = np.lib.stride_tricks.sliding_window_view(samples, length)[:: length // 2] * np.hanning(length)
    power = np.abs(np.fft.rfft(windows)) ** 2 @ _mel_filters(sample_rate, length, settings.mel_bands)
    return np.asarray(10 * np.log10(power / (power.max() + 1e-30) + 1e-12), np.float32)


def clip_below(decibels: Floats, floor_db: float) -> Floats:
    """Map `floor_db` and below to -1, and 0 dB to 1."""
    return np.asarray(1 - 2 * np.maximum(decibels, floor_db) / floor_db)


def encode(sequences: Floats, weights: Arrays) -> Floats:
    """(clips, steps, bands) through a stack of GRUs and a dense layer. Names follow `torch.nn.GRU`."""
    states: list[Floats] = []
    while f"weight_ih_l{(layer := len(states))}" in weights:
        driven = sequences @ weights[f"weight_ih_l{layer}"].T + weights[f"bias_ih_l{layer}"]
        recurrent, bias = weights[f"weight_hh_l{layer}"].T.copy(), weights[f"bias_hh_l{layer}"]
        units = len(recurrent)
        state: Floats = np.zeros((len(driven), units), np.float32)
        sequences = np.empty((*driven.shape[:2], units), np.float32)
        for step in range(driven.shape[1]):
            fed = state @ recurrent + bias
            gates = 0.5 + 0.5 * np.tanh(0.5 * (driven[:, step, : 2 * units] + fed[:, : 2 * units]))
            new = np.tanh(driven[:, step, 2 * units :] + gates[:, :units] * fed[:, 2 * units :])
            sequences[:, step] = state = new + gates[:, units:] * (state - new)
        states.append(state)
    return np.asarray(np.tanh(np.hstack(states) @ weights["weight"].T + weights["bias"]))


@dataclass(frozen=True, eq=False)
class AudeepFeatures(Features):
    Settings = AudeepSettings

    settings: AudeepSettings
    encoders: tuple[Arrays, ...]

    @classmethod
    def restore(cls, settings: AudeepSettings, arrays: Arrays) -> AudeepFeatures:
        encoders = tuple(within(arrays, index) for index in range(len(settings.clip_db)))
        for weights in encoders:  # raises if the shapes do not fit together
            encode(np.zeros((1, 1, settings.spectrogram.mel_bands), np.float32), weights)
        return cls(settings, encoders)

    @property
    def arrays(self) -> Arrays:
        return {f"{i}/{name}": array for i, one in enumerate(self.encoders) for name, array in one.items()}

    @property
    def size(self) -> int:
        return sum(len(weights["bias"]) for weights in self.encoders)

    def of_clip(self, samples: Floats) -> Floats:
        decibels = spectrogram(samples, self.sample_rate, self.settings.spectrogram, centred=self.settings.centred)
        pairs = zip(self.settings.clip_db, self.encoders, strict=True)
        return np.concatenate([encode(clip_below(decibels[None], floor), weights)[0] for floor, weights in pairs])
