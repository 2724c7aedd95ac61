from contextlib import closing

import numpy as np
import pytest

from monitor.audio.recording import Recording, read_clip
from monitor.frontend.activity import Activity
from monitor.frontend.chain import Describer, describe_clip
from monitor.frontend.gate import statistics
from monitor.frontend.level import Leveller
from monitor.frontend.meter import Meter
from monitor.frontend.settings import SPEECH_FRONT_END
from tests.support import RATE, drowsy, hiss, listen, lively, shared
from training.bundled.material import list_sounds
from training.features import rooms


def test_statistics_are_numpys():
    frames = np.random.default_rng(0).normal(3, 2, (150, 130)).astype(np.float32)
    for stop, found in zip((10, 150), statistics(frames, np.array([10, 150])), strict=True):
        second = frames[max(0, stop - 100) : stop, 51:65]
        change = np.abs(np.diff(second, axis=0)).sum(axis=0) / len(second)
        expected = second.mean(axis=0), np.log(second.std(axis=0) + 1e-4), np.log(change + 1e-4)
        np.testing.assert_allclose(found.reshape(3, 65)[:, 51:], expected, atol=1e-4)


def test_levelled_samples_do_not_depend_on_gain():
    loud, quiet = (
        Leveller().push(Activity().push(Meter().push(lively(3) * np.float32(gain))))[50:] for gain in (1, 0.01)
    )
    np.testing.assert_allclose(loud, quiet, atol=2e-3)
    assert loud.std() > 0.01


def test_slow_quiet_monotone_speech_passes():
    assert len(describe_clip(drowsy(20) * np.float32(0.01), SPEECH_FRONT_END).values) > 1500


@pytest.mark.parametrize("make", [rooms.random_noise, rooms.random_music])
def test_noise_and_music_give_no_value(make):
    sounds = [make(10 * RATE, np.random.default_rng(seed)) for seed in range(1000, 1006)]
    assert {reading.state for reading in listen(*(0.3 * sound / np.abs(sound).max() for sound in sounds))} == {
        "listening"
    }


def test_real_noises_that_the_gate_has_not_heard_give_no_value():
    unheard = [sound.path for sound in list_sounds(shared("")) if not sound.is_speech and sound.share == "test"]
    assert len(unheard) > 20
    for path in unheard:
        assert all(reading.value is None for reading in listen(np.resize(read_clip(Recording(path)), 15 * RATE))), path


def test_opensmile_rests_in_a_quiet_room_and_misses_no_speech():
    with closing(Describer(SPEECH_FRONT_END)) as describer:
        assert len(describer.push(hiss(30), last=True)) == 0
    after_rest = describe_clip(np.concatenate([hiss(30), lively(5)]), SPEECH_FRONT_END).values
    assert len(after_rest) >= len(describe_clip(lively(5), SPEECH_FRONT_END).values) - 5
