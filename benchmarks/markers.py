"""Markers under a change of pace and of pitch, and against Praat.

python -m benchmarks.markers          on the test share
python -m benchmarks.markers choose   the two constants of the pace, on the other shares
"""

import sys
from dataclasses import astuple
from functools import partial

import numpy as np
import parselmouth
from scipy.signal import find_peaks

from benchmarks.common import RATE, table
from benchmarks.conditions import ffmpeg
from benchmarks.streams import streams
from monitor.admission.clips import frames_for_model
from monitor.features import markers
from monitor.frontend.settings import SPEECH_FRONT_END
from training.work.workers import open_workers

CHANGES = {
    "None": "anull",
    "Slowed to 0.8 (atempo)": "atempo=0.8",
    "Slowed to 0.8 (Rubber Band)": "rubberband=tempo=0.8",
    "Two semitones up": f"rubberband=pitch={2 ** (2 / 12)}",
    "Two semitones down": f"rubberband=pitch={2 ** (-2 / 12)}",
}
FEATURES = markers.SPEECH_MARKERS


def versions(samples):
    changed = (ffmpeg(samples, change) for change in CHANGES.values())
    return [frames_for_model(one, SPEECH_FRONT_END, reads_narrowband=True) for one in changed]


def measured(found):
    """(streams, changes, markers)."""
    return np.array([[astuple(FEATURES.of_frames(frames)) for frames in own] for own in found], float)


def praat(samples):
    """Pitch by Praat's tracker. Syllables are voiced peaks of its intensity, and pauses lie 25 dB under the top."""
    sound = parselmouth.Sound(samples.astype(float), RATE)
    pitch, intensity = sound.to_pitch(0.01, 60, 500), sound.to_intensity(50, 0.01)
    hertz, decibels = pitch.selected_array["frequency"], intensity.values[0]
    low, median, high = np.percentile(hertz[hertz > 0], [25, 50, 75])
    floor = np.percentile(decibels, 99) - 25
    peaks = find_peaks(decibels, height=floor, prominence=2)[0]
    syllables = np.count_nonzero(np.interp(intensity.xs()[peaks], pitch.xs(), hertz))
    gaps = np.diff(loud := np.flatnonzero(decibels > floor)) - 1
    seconds = (loud[-1] - loud[0] - gaps[gaps > 200].sum()) / 100
    pauses = gaps[(gaps > 20) & (gaps <= 200)].sum() / 100
    return median, 12 * np.log2(high / low) / 1.349, syllables / (seconds - pauses), pauses / seconds


def choose(found, reference):
    rows, markers.SYLLABLE_LAGS = [], 1
    for markers.BLUR_FRAMES in np.arange(0, 2.1, 0.25).tolist():
        rates = measured(found)[:, :, 2]
        error = np.sqrt(np.mean((rates[:, 1:] / rates[:, :1] - [0.8, 0.8, 1, 1]) ** 2))
        spoken = reference[:, 2]
        rows.append(
            (markers.BLUR_FRAMES, np.median(rates[:, 0] / spoken), error, np.corrcoef(rates[:, 0], spoken)[0, 1])
        )
    table(("Blur", "Lags in Praat's syllable", "Error of the ratios", "Correlation"), np.round(rows, 3))
    print("Chosen:", np.round(min(rows, key=lambda row: row[2])[:2], 2))


def report(found, reference):
    values, rows = measured(found), []
    for at, name in enumerate(list(CHANGES)[1:], 1):
        rate, shift = values[:, at, 2] / values[:, 0, 2], 12 * np.log2(values[:, at, 0] / values[:, 0, 0])
        rows.append(
            (name, *("{1:.2f} ({0:.2f} to {2:.2f})".format(*np.percentile(x, [5, 50, 95])) for x in (rate, shift)))
        )
    table((f"{len(values)} streams: median (5% to 95%)", "Rate, as a ratio", "Pitch, in semitones"), rows)
    rows = [
        (name, f"{np.corrcoef(ours, theirs)[0, 1]:.2f}", f"{np.median(ours):.2f}", f"{np.median(theirs):.2f}")
        for name, ours, theirs in zip(vars(markers.Markers()), values[:, 0].T, reference.T, strict=True)
    ]
    table(("Marker", "Correlation with Praat", "Our median", "Praat's"), rows)


if __name__ == "__main__":
    choosing = sys.argv[1:] == ["choose"]
    speech = [samples for *_, samples in streams(20, *(("train", "devel") if choosing else ("test",)))]
    with open_workers() as workers:
        found = workers.run("", [partial(versions, samples) for samples in speech])
    (choose if choosing else report)(found, np.array([praat(samples) for samples in speech]))
