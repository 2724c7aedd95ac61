"""What differs between systems, shells and installs."""

import csv
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from monitor import SleepgaugeError
from monitor.outputs.text import write_csv
from tests.support import COMMAND, ROOT, json_lines, lively, posix_only, run, started


def test_wildcards_that_the_shell_left_are_expanded(wav, tmp_path):
    for name in ("take [2].wav", "take [1].wav", "other.wav"):
        wav(lively(2), name)
    rows = list(csv.reader(run("score", "take [?].wav", cwd=tmp_path).stdout.splitlines()))
    assert [row[0] for row in rows[1:]] == ["take [1].wav", "take [2].wav"]
    assert "Cannot open *.mp3" in run("score", "*.mp3", cwd=tmp_path, status=1).stderr


def test_redirected_csv_is_utf_8_unless_another_encoding_is_asked_for(wav, tmp_path):
    wav(lively(2), "Łukasz é.wav")
    assert "Łukasz é.wav," in run("score", "Łukasz é.wav", cwd=tmp_path).stdout
    assert "\\u0141ukasz" in run("score", "Łukasz é.wav", cwd=tmp_path, env={"PYTHONIOENCODING": "cp437"}).stdout


def test_a_reader_that_leaves_is_no_error(wav):
    with started("replay", wav(lively(60)), "--json", "--speed", "10") as process:
        process.stdout.readline()
        process.stdout.close()
        errors = process.stderr.read()
        assert process.wait(30) == 0
    assert b"Listened for" in errors and b"disk" not in errors


@posix_only
@pytest.mark.parametrize(("closing", "status"), [(">&-", 1), ("2>&- <&-", 0)])
def test_closed_standard_streams_give_no_traceback(wav, closing, status):
    done = subprocess.run(["sh", "-c", f'"$@" {closing}', "sh", *COMMAND, "score", wav(lively(2))], capture_output=True)
    assert done.returncode == status and b"Traceback" not in done.stderr
    assert b"output is closed" in done.stderr if status else b"clip.wav," in done.stdout


@pytest.mark.parametrize("name", ["a.ogg", "a.mp3"])
def test_a_pipe_loses_nothing_and_prints_no_warning(wav, name):
    done = run("replay", "-", "--json", "--speed", "max", input=wav(lively(20), name).read_bytes())
    assert json_lines(done.stdout)[-1]["time"] == 20 and "Warning" not in done.stderr


def test_tags_in_latin_1_are_no_obstacle(tmp_path):
    import soundfile

    with soundfile.SoundFile(tmp_path / "a.wav", "w", 16_000, 1) as file:
        file.title = "cafX"
        file.write(lively(2))
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes().replace(b"cafX", b"caf\xe9"))
    assert float(run("score", tmp_path / "a.wav").stdout.rpartition(",")[2]) > 0


def test_a_file_that_cannot_be_replaced_is_named_and_kept(tmp_path, monkeypatch):
    def refuse(scratch, _):
        raise PermissionError(13, "Access is denied", str(scratch))

    (tmp_path / "week.csv").write_text("old")
    if sys.platform != "win32":  # there, the open file below does this
        monkeypatch.setattr(Path, "replace", refuse)
    with (tmp_path / "week.csv").open(), pytest.raises(SleepgaugeError, match=r"week\.csv.*has it open"):
        write_csv(tmp_path / "week.csv", [("new",)])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        ("raise OSError('PortAudio library not found')", "libportaudio2"),
        ("class PortAudioError(Exception): pass\nraise PortAudioError('Unanticipated host error')", "could not start"),
    ],
)
def test_without_portaudio_the_fix_is_named_and_the_demo_runs(tmp_path, failure, advice):
    (tmp_path / "sounddevice.py").write_text(failure)
    env = {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"}
    (line,) = run(status=1, env=env).stderr.splitlines()
    assert advice in line and advice in run("doctor", status=1, env=env).stdout
    assert "voice" in run("demo", "--speed", "max", env=env).stdout


def test_it_runs_from_a_path_that_is_not_ascii_and_says_only_then_that_it_compiles(tmp_path):
    place = tmp_path / "Łukasz's é"
    for package in (ROOT / "monitor", Path(find_spec("opensmile").origin).parent):
        shutil.copytree(
            package, place / package.name, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copy
        )
    for folder in [place / "monitor", *(place / "monitor").glob("**/")]:
        (folder / "__pycache__").touch()  # a file in the way stops even root
    env = {"PYTHONPATH": str(place), "HOME": os.devnull, "XDG_CACHE_HOME": os.devnull}
    first = run("demo", "--speed", "max", cwd=place, env=env)
    run("demo", "--speed", "max")
    later = run("demo", "--speed", "max")
    assert first.stdout == later.stdout
    assert "Preparing" in first.stderr and "Preparing" not in later.stderr
