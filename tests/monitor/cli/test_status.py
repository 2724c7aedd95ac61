import json
import subprocess
import sys
import time

from monitor import Profile
from monitor.cli.status import current
from monitor.storage.history import History
from tests.support import lively, piece, run, started


def gauge(path):
    return started("replay", path, "--profile", "default", "--keep", "--json")


def until_read(process):
    while not json.loads(process.stdout.readline())["value"]:
        pass
    for _ in range(2):
        process.stdout.readline()


def test_status_follows_a_gauge_from_its_start_to_its_death(wav, home):
    assert run("status").stdout.splitlines() == ["no gauge running"] and not home.exists()
    run("calibrate", "--file", wav(piece(26, 36)))
    with gauge(wav(piece(36, 47), "long.wav")) as process:
        until_read(process)
        now, later = current(None, time.time()), current("default", time.time() + 200)
        assert now["text"].startswith(f"{now['value']:.0f} ") and now["class"] == now["verdict"] and now["clock"]
        assert (later["status"], later["value"], later["text"]) == ("stale", None, "stale: no reading for 3 min")
        assert current("anna", time.time())["status"] == "stopped"
        process.kill()
        process.wait()
    assert json.loads(run("status", "--json").stdout)["status"] == "stopped"
    assert not list((home / "running").iterdir())


def test_two_gauges_on_one_profile_keep_the_speech_once(wav):
    run("calibrate", "--file", wav(lively(11)))
    path = wav(lively(12), "later.wav")
    with gauge(path) as first:
        first.stdout.readline()
        with gauge(path) as second:
            told = second.communicate()[1].decode()
        first.communicate()
    shift = History("default").latest_shift()
    assert "Another gauge" in told and len(Profile().days()) <= 1
    assert 10 < shift.speech_seconds <= shift.end - shift.start


def test_status_imports_nothing_slow():
    code = "import sys, monitor.cli.main as m; m.main(['status']); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sqlite3" in imported and not {"numpy", "rich", "msgspec", "socket"} & set(imported)
