"""The live gauge, profiles and reports."""

import os
import pty
import subprocess
import sys
import threading
import time
from datetime import date

import numpy as np
import psutil
import soundfile

from benchmarks.common import RATE, SCRATCH, hiss
from benchmarks.speed.inputs import speech_file, years_profile
from benchmarks.speed.timing import ENVIRONMENT, HOME, OURS, PEER, row, row_alone, timed
from monitor import Profile
from monitor.shifts.review import midnight
from monitor.storage.history import History
from tests.support import history_rows, moment
from tests.virtual_microphone import sound_server

LIVE_SECONDS = 30


def live():
    def discard(terminal):
        while os.read(terminal, 2**16):
            pass

    def cost(command, sound):
        ours, theirs = pty.openpty()
        threading.Thread(target=discard, args=(ours,), daemon=True).start()
        env = ENVIRONMENT | {
            "TERM": "xterm",
            "COLUMNS": "80",
            "LINES": "24",
            "PULSE_SERVER": os.environ["PULSE_SERVER"],
        }
        player = subprocess.Popen(["paplay", sound])
        process = psutil.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env)
        time.sleep(4)
        before = sum(process.cpu_times()[:4])
        time.sleep(LIVE_SECONDS)
        figures = 1000 * (sum(process.cpu_times()[:4]) - before) / LIVE_SECONDS, process.memory_info().rss / 2**20
        status = timed(*OURS, "status", repeats=9)
        for one in (process, player):
            one.kill()
            one.wait()
        return *figures, status

    soundfile.write(SCRATCH / "room.wav", hiss(60, 1e-3), RATE)
    timed(*OURS, "calibrate", "--replace", "--file", speech_file(30))
    gauge = [*OURS, "--any-voice"]  # with its history and its learning; the speech is several readers'
    with sound_server():
        speech, megabytes, status = cost(gauge, speech_file(60))
        floor, quiet = cost([*PEER, "bare_live"], speech_file(60))[0], cost(gauge, SCRATCH / "room.wav")[0]
    yield row(
        "`live` in speech, calibrated and drawn, CPU; bare sounddevice and openSMILE",
        speech,
        floor,
        "ms/s",
        f"{megabytes:.0f} MB",
    )
    yield row("`live` in a quiet room, CPU; in speech", quiet, speech, "ms/s")
    yield row(
        "`status` of that gauge; Python alone", status.wall, timed(sys.executable, "-c", "0", repeats=9).wall, "s"
    )


def personal():
    costs = {}
    os.environ["SLEEPGAUGE_HOME"] = str(HOME)
    for days in (7, 365):
        History.erase_all()
        times = midnight(date(2026, 1, 1)) + np.add.outer(86_400 * np.arange(days), 79_200 + 12.0 * np.arange(2400))
        History("default").save(history_rows(moment(time, 50, seconds=12) for time in times.ravel().tolist()))
        costs[days] = [
            timed(*OURS, "report", "--days", span, "--html", SCRATCH / "r.html", repeats=2).wall for span in (1, days)
        ]
    yield row("`report --html` of a day, in a year of history; in a week", costs[365][0], costs[7][0], "s")
    yield row_alone("`report --json` of the whole year", timed(*OURS, "report", "--days", days, "--json", repeats=2))
    yield row("`report --html` of the whole year; of the whole week", costs[365][1], costs[7][1], "s")
    Profile.erase_all()
    for command in (("calibrate",), ("checkin", "--kss", "3")):
        yield row_alone(f"`{command[0]} --file`, a minute", timed(*OURS, *command, "--file", speech_file(60)))


def profiles():
    years_profile()
    timed(*OURS, "calibrate", "--replace", "--file", speech_file(30), "--profile", "new")
    command = (*OURS, "replay", speech_file(1), "--speed", "max", "--profile")
    year, new = (timed(*command, name, repeats=5) for name in ("year", "new"))
    yield row(
        "A start with a year's profile; a new one",
        year.wall,
        new.wall,
        "s",
        f"{year.megabytes:.0f} MB; {new.megabytes:.0f}",
    )
