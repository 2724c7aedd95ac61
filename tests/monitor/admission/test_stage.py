import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor import Profile, load_model, score_file
from monitor.admission.clips import AdmittedSpeech
from monitor.admission.stage import Admission
from monitor.admission.ticks import Tick, Ticker
from monitor.frontend.frames import joined, unbroken
from monitor.frontend.settings import SPEECH_FRONT_END
from tests.support import RATE, drowsy, hiss, listen, lively, run

GOOD = {"peak_to_floor_db": 40, "treble_share": 1e-3, "distortion": -3}


def speech(count, **measures):
    frames = unbroken(np.zeros((count, 130), np.float32))
    for name, value in (GOOD | measures).items():
        frames.measures[name] = value
    return frames


def decisions(ticks, capacity=2000, **options):
    """Ticks are half a second apart. A number stands for that many frames of good speech."""
    admission = Admission(capacity, **({"reads_narrowband": False} | options))
    frames = (speech(one) if isinstance(one, int) else one for one in ticks)
    return [admission.decide(Tick(50 * at, own)) for at, own in enumerate(frames, 1)]


def test_a_reading_needs_three_seconds_and_lasts_through_fifteen_of_silence():
    states = [decision.state for decision in decisions([50] * 6 + [0] * 31)]
    assert states == ["listening"] * 5 + ["ok"] * 30 + ["listening"] * 2


def test_frames_that_fail_their_probation_are_retracted():
    found = decisions(([40] + [0] * 9) * 50)
    assert max(decision.held for decision in found) == 40 and found[-1].held == 0
    assert sum(decision.retracted for decision in found) == 50 * 40
    assert {decision.state for decision in found} == {"listening"}


@pytest.mark.parametrize(("earlier", "burst", "kept"), [(0, 199, 0), (0, 200, 200), (400, 69, 400), (400, 70, 470)])
def test_the_first_speech_must_prove_itself_more_than_later_speech(earlier, burst, kept):
    assert decisions([earlier, *[0] * 30, burst, *[0] * 30])[-1].held == kept


@pytest.mark.parametrize(
    ("state", "poor", "fair"),
    [
        ("noisy", {"peak_to_floor_db": 18.9}, {"peak_to_floor_db": 19.1}),
        ("clipping", {"clipped_share": 0.081}, {"clipped_share": 0.079}),
        ("distorted", {"distortion": 0.12}, {"distortion": 0.08}),
        ("narrowband", {"treble_share": 9e-8}, {"treble_share": 1.1e-7}),
    ],
)
def test_each_fault_has_its_limit(state, poor, fair):
    assert [decisions([speech(300, **measures)])[0].state for measures in (poor, fair)] == [state, "ok"]
    assert (decisions([speech(300, **poor)], reads_narrowband=True)[0].state == "ok") == (state == "narrowband")


def test_a_refusal_takes_back_the_three_seconds_that_led_to_it_and_shows_for_five():
    found = decisions([50] * 12 + [speech(50, clipped_share=0.2)] * 4 + [0] * 11)
    assert [decision.held for decision in found[11:16]] == [600, 650, 700, 400, 400]
    assert [decision.state for decision in found[13:]] == ["ok"] + ["clipping"] * 12 + ["ok"]


def test_distortion_that_lasts_loses_the_benefit_of_the_doubt_and_clean_speech_regains_it():
    found = decisions([speech(50, distortion=-0.2)] * 24 + [50] * 2)
    assert [found[at].state for at in (12, 14, 23, 25)] == ["ok", "distorted", "distorted", "ok"]


def test_a_refusal_spares_speech_from_before_a_long_pause():
    assert decisions([50] * 8 + [0] * 17 + [speech(50, clipped_share=0.2)])[-1].held == 400


def test_the_speaker_filter_is_handed_in():
    class LaterVoices:
        def is_other(self, frames, time):
            return time > 500

    found = decisions([50] * 12, speaker_filter=LaterVoices())
    assert (found[9].state, found[-1].state, found[-1].held) == ("ok", "other_voice", 200)
    assert listen(lively(8), speaker_filter=LaterVoices())[-1].state == "other_voice"


def test_frames_leave_after_five_minutes():
    found = decisions([300, 100] + [0] * 601)
    assert [(decision.evicted, decision.held) for decision in found[600:]] == [(0, 400), (300, 100), (100, 0)]


@given(st.lists(st.tuples(st.integers(0, 150), st.sampled_from([0, 0, 0, 0.5])), max_size=60), st.integers(300, 900))
def test_the_decisions_add_up_to_what_the_window_holds(ticks, capacity):
    held = 0
    for decision in decisions([speech(count, clipped_share=share) for count, share in ticks], capacity):
        held = min(held - decision.evicted + len(decision.entered), capacity) - decision.retracted
        assert 0 <= held == decision.held


def test_frames_carry_the_pauses_before_them_even_across_a_gap():
    ticker = Ticker(SPEECH_FRONT_END)
    ticks = ticker.push(np.concatenate([lively(3), hiss(2), lively(3), hiss(1)]), last=True)
    ticks += ticker.skip(10 * RATE, "paused") + ticker.push(lively(3), last=True)
    measures = joined([tick.frames for tick in ticks]).measures
    assert np.array_equal(measures["pause_frames"][1:], np.diff(measures["time"]) - 1)
    assert np.sort(measures["pause_frames"])[-2:] == pytest.approx([200, 1100], abs=50)


@pytest.mark.parametrize("clipped_seconds", [3, 4])
def test_every_command_reads_the_same_speech(wav, tmp_path, clipped_seconds):
    samples = np.concatenate([drowsy(16), (lively(clipped_seconds) * 30).clip(-1, 1), hiss(7)])
    path = wav(samples, subtype="FLOAT")
    (tmp_path / "t.csv").write_text("file_name,label\nclip.wav,5\n")
    live, score = listen(samples)[-1], score_file(path).prediction
    evaluated = json.loads(run("evaluate", "starter", "--data", tmp_path / "t.csv", "--json").stdout)
    assert [live.value, evaluated["mean_prediction"]] == pytest.approx([score, score], abs=0.06)
    assert score == pytest.approx(score_file(wav(drowsy(14), "clean.wav")).prediction, abs=2)
    assert "Left out" in run("calibrate", "--file", path).stderr
    assert Profile().entries()[0].seconds == live.speech < 15


def test_a_long_recording_gives_the_same_speech_in_any_blocks():
    samples = np.concatenate([drowsy(25), (lively(4) * 30).clip(-1, 1), lively(25)])
    whole, cut = (
        AdmittedSpeech(np.array_split(samples, count), SPEECH_FRONT_END, reads_narrowband=False) for count in (1, 37)
    )
    assert np.array_equal(whole.whole().values, cut.whole().values) and len(cut.whole()) > 3500
    assert whole.fault == "clipping" and whole.lack is None


def test_a_word_is_a_short_clips_speech_but_not_a_long_recordings(wav):
    model = load_model()
    assert score_file(wav(np.concatenate([lively(1.3), hiss(2)])), model).prediction is not None
    assert score_file(wav(np.concatenate([lively(1.3), hiss(20)])), model).note == "No speech was found."


def test_what_is_left_of_a_tick_after_an_overflow_or_a_retraction_expires_in_its_time():
    assert [decision.evicted for decision in decisions([400, 200] + [0] * 601, 500)[-2:]] == [300, 200]
    found = decisions([500, 50, speech(100, clipped_share=0.9)] + [0] * 600)
    assert sum(one.evicted for one in found) == found[2].held and found[-1].held == 0


def test_old_distortion_is_forgotten():
    assert decisions([speech(300, distortion=4)] + [0] * 61 + [300])[-1].state == "ok"
    assert decisions([speech(300, distortion=4)] + [50] * 26)[-1].state == "ok"


@pytest.mark.parametrize(("clean_seconds", "lack"), [(9, None), (3, "clipping")])
def test_a_clip_has_a_value_unless_most_of_it_is_refused(clean_seconds, lack):
    samples = np.concatenate([(lively(5) * 30).clip(-1, 1), hiss(9), drowsy(clean_seconds)])
    found = AdmittedSpeech(np.array_split(samples, 3), SPEECH_FRONT_END, reads_narrowband=True)
    assert (len(found.whole()) > 600) == (lack is None)
    assert (found.lack, found.fault) == (lack, "clipping") and found.refused_frames == pytest.approx(490, abs=25)
