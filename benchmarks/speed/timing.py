"""Timing whole commands and calls, and the rows of the table."""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass

from benchmarks.common import SCRATCH

OURS = [sys.executable, "-m", "monitor"]
PEER = [sys.executable, "-W", "ignore", "-m", "benchmarks.speed.peers"]
HOME = SCRATCH / "home"
ENVIRONMENT = os.environ | {"SLEEPGAUGE_HOME": str(HOME), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# A child starts with its parent's peak memory, so a small process in between does the measuring.
_METER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(status, time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float
    output: str


def timed(*command, repeats=1, environment=ENVIRONMENT):
    """The best of some runs."""
    costs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-S", "-c", _METER, *map(str, command)], capture_output=True, text=True, env=environment
        )
        output, _, last = done.stdout.rstrip().rpartition("\n")
        status, *figures = map(float, last.split())
        if status:
            raise RuntimeError(done.stderr)
        costs.append(Cost(*figures, output))
    return min(costs, key=lambda cost: cost.wall)


def cold(*arguments):
    """One of our commands, with nothing in the cache."""
    shutil.rmtree(HOME, ignore_errors=True)
    return timed(*OURS, *arguments)


def stopwatch(function, repeats=3):
    def once():
        start = time.perf_counter()
        result = function()
        return time.perf_counter() - start, result

    return min((once() for _ in range(repeats)), key=lambda pair: pair[0])


def row(work, ours, peer, unit, note=""):
    return work, f"{ours:.3g} {unit}", f"{peer:.3g} {unit}", f"{peer / ours:.2f}", note


def row_alone(work, cost, note=""):
    """For a command that has no peer."""
    return work, f"{cost.wall:.3g} s", "", "", f"{cost.megabytes:.0f} MB{note}"
