"""From held-out predictions to what a model may claim: its calibration, its error and its band."""

import numpy as np
from scipy import special

from monitor.model.band import NORMAL_DEVIATIONS, Band
from monitor.model.model import HeldOut
from monitor.model.scales import NEUTRAL_VOICE
from monitor.units import Floats, Ints
from training.fitting.contrasts import centred
from training.fitting.evidence import HeldOutClips, doubt
from training.fitting.metrics import plain
from training.settings import Voice

_COVERAGE = 0.9
_CHECK_FOLDS = 5
_LEAST_SHARE = 0.1  # of the variance, for each of the band's two parts
_LEAST_SLOPE = 0.01  # of the labels' spread; a useless model predicts nearly the mean, and keeps its ranks
_REACH_QUANTILES = (0.01, 0.99)


def calibrate(clips: HeldOutClips, voice: Voice | None, *, within_speaker: bool = False) -> tuple[float, float]:
    """Least-squares slope and intercept. On the `voice` scale, neutral clips set the intercept."""
    slope, intercept = least_squares(clips.raw, clips.targets)
    if within_speaker:
        speakers = clips.speaker_numbers
        slope = least_squares(centred(clips.raw, speakers), centred(clips.targets, speakers))[0]
        intercept = float(clips.targets.mean() - slope * clips.raw.mean())
    neutral = clips.targets == NEUTRAL_VOICE
    if voice and neutral.any():
        intercept = NEUTRAL_VOICE + voice.neutral_shift - slope * clips.raw[neutral].mean()
    return slope, float(intercept)


def least_squares(raw: Floats, targets: Floats) -> tuple[float, float]:
    # A negative slope is an artefact: leaving high labels out lowers the predictions for them.
    slope = 0.0
    if np.ptp(raw):
        slope = float(max(np.mean((raw - raw.mean()) * targets) / raw.var(), _LEAST_SLOPE * targets.std() / raw.std()))
    return slope, float(targets.mean() - slope * raw.mean())


def cross_calibrated(clips: HeldOutClips) -> tuple[Floats, Floats]:
    """Each clip's value, and the mean label, by other speakers' clips."""
    raw, targets, speaker = clips.raw, clips.targets, clips.speaker_numbers
    fold = (speaker if speaker.any() else np.arange(len(raw))) % _CHECK_FOLDS
    values, means = raw.copy(), np.full(len(raw), targets.mean())
    for one in np.unique(fold) if fold.any() else ():
        slope, intercept = least_squares(raw[fold != one], targets[fold != one])
        values[fold == one], means[fold == one] = (slope * raw[fold == one] + intercept, targets[fold != one].mean())
    return values.clip(*clips.limits), means


def held_out_error(clips: HeldOutClips, values: Floats) -> HeldOut:
    """`values` are the clips' under the model's own calibration."""
    error, error_of_mean = (plain("rmse", clips.targets, one) for one in cross_calibrated(clips))
    cause, (lowest, highest) = doubt(clips), np.quantile(values, _REACH_QUANTILES).tolist()
    is_better = error < error_of_mean
    return HeldOut(error, error_of_mean, is_better and not cause, (cause or "") if is_better else "", (lowest, highest))


def measure_band(clips: HeldOutClips, values: Floats, voice: Voice | None) -> Band:
    """A 90% band for calibrated `values`: around the label, or for `voice` around how others in that state read."""
    if voice and voice.second_deviation:
        return Band(voice.speaker_deviation**2, voice.second_deviation**2)
    speaker, cells = clips.speaker_numbers, clips.ratings
    states = np.unique(clips.targets, return_inverse=True)[1]
    errors = (
        values - _means(values, states, np.ones(len(values))) if voice else cross_calibrated(clips)[0] - clips.targets
    )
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
    return Band(steady, per_second, float(deviations) * _for_few_speakers(errors, speaker))


def _for_few_speakers(errors: Floats, speaker: Ints) -> float:
    """What lies between speakers is known only from so many of them, which widens a band as Student's t does."""
    if not speaker.any():
        return 1.0
    between = 1 - np.mean(centred(errors, speaker) ** 2) / (np.mean(errors**2) + 1e-12)
    freedom = speaker.max() / max(float(between), 0.01) ** 2
    return float(special.stdtrit(freedom, (1 + _COVERAGE) / 2) / NORMAL_DEVIATIONS)


def _means(values: Floats, groups: Ints, weights: Floats) -> Floats:
    return np.asarray((np.bincount(groups, values * weights) / np.bincount(groups, weights))[groups])
