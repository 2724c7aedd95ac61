import csv

import numpy as np
import pytest

from monitor import load_model, score_file
from monitor.features.markers import MarkerFeatures, mean_changes
from monitor.frontend.frames import joined, unbroken
from monitor.frontend.smile import F0, LOUDNESS
from tests.support import hiss, listen, lively, run
from training.features import rooms

FEATURES = MarkerFeatures.beside(load_model().for_gauge())


def phrase(start, pause_frames=0, pitch=100.0):
    """Two seconds that begin at frame `start`."""
    values = np.zeros((200, 130), np.float32)
    values[:, F0], values[:, LOUDNESS] = pitch, 1.1 - np.cos(np.arange(200) / 4)
    frames = unbroken(values)
    frames.measures["time"] += start
    frames.measures["pause_frames"][0] = pause_frames
    return frames


def test_pitch_and_pauses_have_their_plain_meaning():
    pitch = 200 * 2 ** (np.random.default_rng(0).normal(0, 3, 200) / 12)
    found = FEATURES.of_frames(joined([phrase(0, pitch=pitch), phrase(300, 100, pitch=pitch)]))
    assert (found.pitch_hz, found.pitch_spread_semitones) == pytest.approx((200, 3), rel=0.1)
    assert found.pause_share == 1.2 / 5


@pytest.mark.parametrize(("start", "pause_frames"), [(700, 500), (300, 30)], ids=["a long wait", "another talker"])
def test_waiting_for_someone_else_is_no_pause(start, pause_frames):
    found = FEATURES.of_frames(joined([phrase(0), phrase(start, pause_frames)]))
    assert found.pause_share == 0


def test_the_changes_over_each_lag_are_numpys():
    columns = np.random.default_rng(0).normal(size=(3, 90)).cumsum(axis=1).astype(np.float32)
    standard = columns / columns.std(axis=1, keepdims=True)
    expected = [np.square(standard[:, lag : 80 + lag] - standard[:, :80]).mean(axis=1).sum() for lag in range(11)]
    np.testing.assert_allclose(mean_changes(columns, 10), expected, rtol=1e-4)


def test_unvoiced_speech_has_no_pitch():
    assert FEATURES.of_frames(phrase(0, pitch=0)).pitch_hz is None


def test_a_slower_tape_is_slower_and_lower(wav):
    usual, slow = (score_file(wav(rooms.retime(lively(11), speed)), markers=True).markers for speed in (1, 0.8))
    assert slow.pitch_hz / usual.pitch_hz == pytest.approx(0.8, abs=0.025)
    assert slow.syllables_per_second / usual.syllables_per_second == pytest.approx(0.8, abs=0.07)


def test_score_prints_the_markers_of_the_last_reading(wav):
    samples = np.concatenate([lively(8), hiss(1)])
    speech, quiet = csv.DictReader(
        run("score", "--markers", wav(samples, subtype="FLOAT"), wav(hiss(2), "quiet.wav")).stdout.splitlines()
    )
    markers = vars(listen(samples)[-1].markers)
    assert list(speech)[2:] == ["pitch_hz", "pitch_spread_semitones", "syllables_per_second", "pause_share"]
    assert {name: float(speech[name]) for name in markers} == markers and not any(quiet[name] for name in markers)
