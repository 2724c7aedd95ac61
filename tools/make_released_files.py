"""Stores a profile, a history and models, and notes what the installed sleepgauge reads from them.

Run it with a release's own Python, from outside the checkout:  python make_released_files.py FOLDER
The tests then hold every later version to those values. All of the speech is the demo's synthetic voice.
This one is written for the interface of 0.1.0.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

folder, scratch = Path(sys.argv[1]).absolute(), Path(tempfile.mkdtemp())
os.environ |= {"SLEEPGAUGE_HOME": str(folder / "home"), "TZ": "UTC"}
RATE = 16_000


def sleepgauge(*arguments):
    return subprocess.check_output([sys.executable, "-m", "monitor", *map(str, arguments)], text=True, cwd=scratch)


def main():
    from monitor.outputs.history import History

    from monitor import Reading
    from monitor.audio.recording import Recording, read_clip
    from monitor.places import ASSETS

    demo = read_clip(Recording(ASSETS / "demo.opus"))

    def clip(name, start, seconds):
        soundfile.write(scratch / name, demo[int(start * RATE) :][: int(seconds * RATE)], RATE)
        return name

    sleepgauge("calibrate", "--file", clip("rested.wav", 11, 6))
    sleepgauge("checkin", "--kss", 8, "--at", "2026-11-02T23:30+01:00", "--file", clip("sleepy.wav", 36, 5))

    history = History("default")
    readings = [Reading(0, "ok", "voice", 50.0 + at, 40.0 + at, 60.0 + at, 20.0, 20 <= at < 25) for at in range(30)]
    history.save([history.row(one, 1_793_660_000 + 60 * at, calibrated=True) for at, one in enumerate(readings)])

    rows = [f"{clip(f'{at}.wav', 1.5 * at, 3)},{1 + at * 9 // 28}" for at in range(28)]
    (scratch / "labels.csv").write_text("\n".join(["file_name,kss", *rows]))
    small = ["codebook.size=16", "codebook.seeds=2", "augment.copies=0"]
    recipes = {"live": small, "compare19": [*small, "systems=functionals,boaw"]}
    for name, settings in recipes.items():
        options = [part for setting in settings for part in ("--set", setting)]
        sleepgauge("train", name, "--data", "labels.csv", "--out", folder / f"{name}.model", "--cache", "c", *options)

    def score(*options):
        lines = sleepgauge("score", *(clip(f"s{at}.wav", at, 3) for at in (4, 14, 22)), *options).splitlines()
        return [float(line.rpartition(",")[2]) for line in lines[1:]]

    def replay(*options):
        lines = sleepgauge("replay", clip("a.wav", 11, 20), "--json", "--speed", "max", *options).splitlines()
        return float(np.mean([one["value"] for one in map(json.loads, lines) if one["value"] is not None]))

    values = {
        "list": sleepgauge("checkin", "--list"),
        "history": sleepgauge("report", "--days", 2, "--csv", "-"),
        "scores": {name: score("--model", folder / f"{name}.model") for name in recipes},
        "replay with the model": replay("--model", folder / "live.model"),
        "replay with the profile": replay("--profile", "default"),
    }
    (folder / "values.json").write_text(json.dumps(values, indent=1) + "\n")


if __name__ == "__main__":
    main()
