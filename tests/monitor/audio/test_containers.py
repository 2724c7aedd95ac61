"""Recordings as recorders, calls and shells leave them. Each must give all of its audio, in true time."""

import csv
import subprocess

import numpy as np
import pytest

from monitor import SleepgaugeError, score_file
from monitor.audio.recording import Recording, read_clip
from tests.support import RATE, drowsy, hiss, json_lines, lively, need_programs, run
from training.features import rooms


@pytest.fixture
def ffmpeg(tmp_path):
    need_programs("ffmpeg")

    def convert(name, *arguments):
        command = ["ffmpeg", "-nostdin", "-v", "error", *map(str, arguments)]
        if name.startswith("piped"):
            (tmp_path / name).write_bytes(subprocess.check_output([*command, "-"]))
        else:
            subprocess.run([*command, tmp_path / name], check=True)
        return tmp_path / name

    return convert


def read(path, **options):
    recording = Recording(path, **options)
    return np.concatenate(list(recording)), recording


def test_a_wav_that_holds_more_than_its_header_says_is_read_whole(wav):
    path = wav(lively(6))
    whole, data = read(path)[0], bytearray(path.read_bytes())
    data[40:44] = (2 * RATE).to_bytes(4, "little")
    path.write_bytes(data)
    assert np.array_equal(read(path)[0], whole)


def test_tags_after_the_samples_are_not_taken_for_sound(wav):
    path = wav(lively(2))
    path.write_bytes(path.read_bytes() + b"id3 " + (20_000).to_bytes(4, "little") + b"\x55" * 20_000)
    assert len(read(path)[0]) == 2 * RATE


@pytest.mark.parametrize("suffix", ["wav", "aiff", "flac", "mp3", "ogg", "opus", "webm", "m4a"])
def test_joined_files_are_read_to_the_end_and_not_called_damaged(wav, ffmpeg, suffix):
    first = ffmpeg(f"a.{suffix}", "-i", wav(lively(3)))
    second = ffmpeg(f"b.{suffix}", "-i", wav(drowsy(4)), "-ac", 2 if suffix in ("wav", "opus") else 1)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    samples, recording = read(first)
    assert len(samples) / RATE == pytest.approx(7, abs=0.25) and recording.damage is None


@pytest.mark.parametrize("suffix", ["webm", "ogg", "m4a"])
def test_a_hole_keeps_its_length_and_ends_the_speech_before_it(wav, ffmpeg, suffix):
    source = wav(np.concatenate([drowsy(6), lively(6)]))
    path = ffmpeg(f"hole.{suffix}", "-i", source, "-ar", 48_000, "-af", "asetpts='PTS+gte(T,6)*600/TB'")
    done = run("replay", path, "--json", "--speed", "max", "--hop", 2)
    last = json_lines(done.stdout)[-1]
    assert last["time"] == pytest.approx(612, abs=2) and last["speech"] < 6.5 and last["value"] < 45
    assert "damaged" not in done.stderr and "microphone" not in done.stderr


def test_the_default_track_is_read_and_another_can_be_chosen(wav, ffmpeg):
    inputs = "-i", wav(drowsy(2), "a.wav"), "-i", wav(lively(3), "b.wav"), "-map", 0, "-map", 1
    path = ffmpeg("two.mkv", *inputs, "-disposition:a:0", 0, "-disposition:a:1", "default", "-c:a", "flac")
    samples, recording = read(path)
    assert len(samples) == 3 * RATE and "--track 1" in recording.messages[0]
    samples, recording = read(path, track=1)
    assert len(samples) == 2 * RATE and not recording.messages
    assert "no track 3" in run("score", path, "--track", 3, status=1).stderr


def test_surround_sound_that_is_wrapped_as_16_bit_wav_is_decoded(wav, ffmpeg):
    packed = ffmpeg("a.spdif", "-i", wav(lively(3)), "-ar", 48_000, "-ac", 2, "-c:a", "ac3")
    samples = read(ffmpeg("wrapped.wav", "-f", "s16le", "-ar", 48_000, "-ac", 2, "-i", packed, "-c", "copy"))[0]
    assert (
        samples.std() == pytest.approx(lively(3).std(), rel=0.35)
        and np.abs(samples).max() < 1.2 * np.abs(lively(3)).max()
    )


def test_a_silent_first_track_is_named(wav, ffmpeg):
    inputs = "-i", wav(np.zeros(RATE), "a.wav"), "-i", wav(lively(1), "b.wav"), "-map", 0, "-map", 1
    assert "track 1 is silent" in score_file(ffmpeg("screen.mkv", *inputs, "-c:a", "flac")).messages[0]


@pytest.mark.parametrize("suffix", ["webm", "mka", "aiff"])
def test_a_cut_file_is_called_so(wav, ffmpeg, suffix):
    path = ffmpeg(f"cut.{suffix}", "-i", wav(lively(8)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "cut short" in read(path)[1].damage


@pytest.mark.parametrize(
    ("name", "options"),
    [("piped.wav", "-f wav"), ("late.opus", "-output_ts_offset 0.86"), ("wide.wav", "-c:a pcm_s64le")],
)
def test_a_sound_file_is_read_whole_and_not_called_damaged(wav, ffmpeg, name, options):
    samples, recording = read(ffmpeg(name, "-i", wav(lively(3)), *options.split()))
    assert len(samples) / RATE == pytest.approx(3, abs=0.05) and recording.damage is None
    assert samples.std() == pytest.approx(lively(3).std(), rel=0.1)


def test_an_m4a_on_a_pipe_is_to_be_given_by_name(wav, ffmpeg):
    data = ffmpeg("memo.m4a", "-i", wav(lively(20))).read_bytes()
    errors = run("replay", "-", "--speed", "max", input=data, status=1).stderr
    assert "by name" in errors and "damaged" not in errors


def test_an_inverted_pair_survives_an_unused_first_channel(wav):
    found = read_clip(Recording(wav(lively(1)[:, None] * np.array([0, 1, -1]), subtype="FLOAT")))
    np.testing.assert_allclose(np.abs(found), np.abs(lively(1)), atol=1e-4)


def test_an_offset_is_no_clipping(wav):
    clean = score_file(wav(drowsy(6), subtype="FLOAT")).prediction
    assert score_file(wav(0.03 * drowsy(6) + 0.02, subtype="FLOAT")).prediction == pytest.approx(clean, abs=1)


def test_advice_about_a_file_names_no_microphone(wav):
    note = score_file(wav((lively(6) * 30).clip(-1, 1))).note
    assert "clipped" in note and "microphone" not in note


def call():
    left = np.concatenate([drowsy(6), hiss(6)])
    return np.stack([left, np.concatenate([hiss(6), rooms.retime(lively(8), 1.2)[: 6 * RATE]])], axis=1)


def test_two_talkers_are_never_blended(wav, home):
    path = wav(call())
    for command in (("score",), ("replay", "--speed", "max"), ("calibrate", "--file")):
        assert "different talkers on channels 1 and 2" in run(*command, path, status=1).stderr
    assert not home.exists()


def test_each_channel_gets_its_own_value(wav):
    header, *rows = csv.reader(run("score", "--channel", "each", wav(call())).stdout.splitlines())
    assert header == ["file_name", "channel", "prediction"] and [row[1] for row in rows] == ["1", "2"]
    for row, side in zip(rows, call().T, strict=True):
        assert float(row[2]) == pytest.approx(score_file(wav(side, "side.wav")).prediction, abs=1e-3)
    with pytest.raises(SleepgaugeError, match="no channel 3"):
        score_file(wav(call()), channel=3)


@pytest.mark.parametrize("other", ["a room", "a delay", "noise", "music"])
def test_ordinary_stereo_is_one_talker(wav, other):
    voice, rng = np.concatenate([lively(8), hiss(2), drowsy(6)]), np.random.default_rng(0)
    channels = {
        "a room": [rooms.reverberate(voice, 0.5, -6, rng) for _ in range(2)],
        "a delay": [voice, 0.5 * np.roll(voice, 40)],
        "noise": [voice, rooms.mix(0.2 * voice, rooms.random_noise(len(voice), rng), 0)],
        "music": [voice, 0.02 * rooms.random_music(len(voice), rng)],
    }[other]
    assert len(read(wav(0.5 * np.stack(channels, axis=1)))[0]) == len(voice)
