"""From held-out predictions to what a model may claim: its calibration, its error and its band."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from monitor.model.band import Band
from monitor.model.model import HeldOut
from monitor.model.scales import NEUTRAL_VOICE
from monitor.units import Floats, Ints
from training.fitting.contrasts import centred
from training.fitting.metrics import pearson, rmse
from training.recipe import Voice

_COVERAGE = 0.9
_CHANCE = 0.01  # of earning a gauge with labels that have nothing to do with the voice
_CHECK_FOLDS = 5
_LEAST_SHARE = 0.1  # of the variance, for each of the band's two parts


@dataclass(frozen=True, eq=False)
class HeldOutClips:
    """Predictions by models that had not seen these clips. `targets` are on the model's scale."""

    raw: Floats
    targets: Floats
    speakers: NDArray[np.str_]
    seconds: Floats


def calibrate(clips: HeldOutClips, voice: Voice | None, *, within_speaker: bool = False) -> tuple[float, float]:
    """Least-squares slope and intercept. On the `voice` scale, neutral clips set the intercept."""
    slope, intercept = _line(clips.raw, clips.targets)
    if within_speaker:
        speakers = np.unique(clips.speakers, return_inverse=True)[1]
        slope = _line(centred(clips.raw, speakers), centred(clips.targets, speakers))[0]
        intercept = clips.targets.mean() - slope * clips.raw.mean()
    neutral = clips.targets == NEUTRAL_VOICE
    if voice and neutral.any():
        intercept = NEUTRAL_VOICE + voice.neutral_shift - slope * clips.raw[neutral].mean()
    return slope, float(intercept)


def _line(raw: Floats, targets: Floats) -> tuple[float, float]:
    # A negative slope is an artefact: leaving high labels out lowers the predictions for them.
    slope = max(0.0, float(np.mean((raw - raw.mean()) * targets) / raw.var())) if np.ptp(raw) else 0.0
    return slope, float(targets.mean() - slope * raw.mean())


def held_out_error(clips: HeldOutClips) -> HeldOut:
    """The error after calibration, where each clip is calibrated by other speakers' clips."""
    raw, targets = clips.raw, clips.targets
    speaker = np.unique(clips.speakers, return_inverse=True)[1]
    fold = (speaker if speaker.any() else np.arange(len(raw))) % _CHECK_FOLDS
    values, means = raw.copy(), np.full(len(raw), targets.mean())
    for one in np.unique(fold) if fold.any() else ():
        slope, intercept = _line(raw[fold != one], targets[fold != one])
        values[fold == one], means[fold == one] = (slope * raw[fold == one] + intercept, targets[fold != one].mean())
    error, error_of_mean = rmse(targets, values), rmse(targets - means, 0)
    # Clips of one speaker with one label are one piece of evidence, not many.
    evidence = len(np.unique(_cells(speaker, targets))) if speaker.any() else len(raw)
    correlation = np.nan_to_num(pearson(targets, raw)).clip(-0.9999, 0.9999)
    beyond_chance = np.arctanh(correlation) * np.sqrt(max(0, evidence - 3)) > special.ndtri(1 - _CHANCE)
    return HeldOut(error, error_of_mean, bool(error < error_of_mean and beyond_chance))


def measure_band(clips: HeldOutClips, values: Floats, voice: Voice | None) -> Band:
    """A 90% band for calibrated `values`: around the label, or for `voice` around how others in that state read."""
    if voice and voice.second_deviation:
        return Band(voice.speaker_deviation**2, voice.second_deviation**2)
    speaker = np.unique(clips.speakers, return_inverse=True)[1]
    cells = _cells(speaker, clips.targets)
    states = np.unique(clips.targets, return_inverse=True)[1]
    errors = values - (_means(values, states, np.ones(len(values))) if voice else clips.targets)
    total = float(np.mean(errors**2)) + 1e-12
    spare = len(values) - cells.max() - 1
    per_second = 0.0
    if speaker.any() and spare > 0:
        per_second = float(clips.seconds @ (values - _means(values, cells, clips.seconds)) ** 2 / spare)
    inverse = float(np.mean(1 / clips.seconds))
    per_second = float(np.clip(per_second, _LEAST_SHARE * total / inverse, (1 - _LEAST_SHARE) * total / inverse))
    steady = total - per_second * inverse
    deviations = np.quantile(np.abs(errors) / np.sqrt(steady + per_second / clips.seconds), _COVERAGE)
    if voice:
        steady = max(steady, voice.speaker_deviation**2)
    return Band(steady, per_second, float(deviations))


def _cells(speaker: Ints, targets: Floats) -> Ints:
    return np.unique(np.stack([speaker, targets]), axis=1, return_inverse=True)[1].ravel()


def _means(values: Floats, groups: Ints, weights: Floats) -> Floats:
    return np.asarray((np.bincount(groups, values * weights) / np.bincount(groups, weights))[groups])
