import http.server
import subprocess
import threading

import numpy as np
import pytest

from monitor import SleepgaugeError, score_file
from monitor.audio.convert import Converter
from monitor.audio.recording import Recording, read_clip
from tests.support import RATE, json_lines, lively, need_programs, run, shared


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW"])
def test_every_depth_gives_the_samples(wav, subtype):
    recording = Recording(wav(lively(1), subtype=subtype))
    np.testing.assert_allclose(read_clip(recording), lively(1), atol=0.02)
    assert recording.damage is None


@pytest.mark.parametrize("weights", [(1, 1), (0, 1), (1, -1), (0, 0, 1, 0, 0, 0), (1,) * 8, (0,) * 11 + (1,)])
def test_the_voice_survives_any_channel_layout(wav, weights):
    found = read_clip(Recording(wav(lively(1)[:, None] * np.array(weights), subtype="FLOAT")))
    np.testing.assert_allclose(found[300:], lively(1)[300:], atol=1e-4)


def test_nan_samples_and_floats_beyond_full_scale_do_not_move_the_score(wav):
    odd = lively(8) * 1000
    odd[[5, 40_000]] = np.nan, np.inf
    clean = score_file(wav(lively(8), subtype="FLOAT")).prediction
    assert score_file(wav(odd, "odd.wav", subtype="FLOAT")).prediction == pytest.approx(clean, abs=1.5)


@pytest.mark.parametrize("name", ["cut.wav", "cut.flac", "cut.mp3"])
def test_a_recording_cut_short_is_read_and_reported(wav, name):
    path = wav(lively(10), name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    recording = Recording(path)
    assert 4 < len(read_clip(recording)) / RATE < 6
    assert "cut short" in recording.damage


def test_a_header_that_was_never_finished_hides_no_audio(wav):
    path = wav(lively(5))
    data = bytearray(path.read_bytes())
    data[4:8] = data[40:44] = bytes(4)
    path.write_bytes(data)
    assert len(read_clip(Recording(path))) == 5 * RATE


@pytest.mark.parametrize("samples", [0, 1, 500])
def test_next_to_no_audio_gives_no_value(wav, samples):
    assert score_file(wav(lively(1)[:samples])).prediction is None


def test_no_name_and_no_playlist_reaches_the_network(tmp_path):
    requests = []

    class Spy(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Spy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, playlist = f"http://127.0.0.1:{server.server_port}/a.ts", tmp_path / "list.m3u8"
        playlist.write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n")
        for name in (url, playlist, "pipe:0"):
            with pytest.raises(SleepgaugeError):
                read_clip(Recording(name))
        server.shutdown()
    assert not requests


def test_video_with_sound_is_read_and_video_without_is_named(wav, tmp_path):
    need_programs("ffmpeg")
    picture = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "color=s=16x16:d=3"]
    subprocess.run([*picture, "-i", wav(lively(3)), tmp_path / "a.mp4"], check=True)
    subprocess.run([*picture, tmp_path / "b.mp4"], check=True)
    assert len(read_clip(Recording(tmp_path / "a.mp4"))) == pytest.approx(3 * RATE, abs=2000)
    with pytest.raises(SleepgaugeError, match="no audio track"):
        read_clip(Recording(tmp_path / "b.mp4"))


@pytest.mark.parametrize(
    "writer", ["sox {} -t wav - trim 0", "ffmpeg -v error -i {} -f wav -", "ffmpeg -v error -i {} -f flac -"]
)
def test_standard_input_gives_the_files_readings(wav, writer):
    need_programs(writer.split()[0])
    path, options = wav(lively(6)), ("--json", "--speed", "max")
    piped = run("replay", "-", *options, input=subprocess.check_output(writer.format(path).split()))
    assert json_lines(piped.stdout) == json_lines(run("replay", path, *options).stdout)
    assert "cut short" not in piped.stderr


@pytest.mark.parametrize("samples", [np.zeros(4, np.int64), np.zeros((2, 999)), np.zeros((2, 2, 2))])
def test_arrays_that_could_be_misread_are_refused(samples):
    with pytest.raises(SleepgaugeError, match="Samples of"):
        Converter(RATE).push(samples)


def test_every_shared_encoding_decodes_whole():
    for path in shared("formats").iterdir():
        recording = Recording(path)
        assert len(read_clip(recording)) / RATE == pytest.approx(5.06, abs=0.1), path
        assert recording.damage is None, path
