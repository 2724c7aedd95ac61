"""24 hours of stream time with speech, noise and faults. Exits non-zero if anything drifts or leaks."""

import sys

import numpy as np
import psutil

from benchmarks.common import RATE, hiss, read, readers, table
from benchmarks.conditions import NOISES
from monitor import Monitor

HOURS = 24


def feed(monitor, samples):
    blocks = (samples[at : at + RATE // 4] for at in range(0, len(samples), RATE // 4))
    return [reading for block in blocks for reading in monitor.push(block)]


def main():
    speech = np.concatenate([read(path) for path in readers()[:40]])[: 480 * RATE]
    noises, room = [np.resize(read(path), 120 * RATE) for path in NOISES], hiss(60, 1e-3)
    broken = speech[: 30 * RATE].copy()
    broken[::997] = np.nan
    process, rows, states = psutil.Process(), [], set()
    with Monitor() as monitor:
        for hour in range(HOURS):
            # Each hour opens with the same two minutes, at a new offset within the frame.
            feed(monitor, room[: 20 * RATE + 37 * hour])
            probe = [one.value for one in feed(monitor, speech[: 120 * RATE])[60:] if one.value is not None]
            rows.append(
                (hour, np.mean(probe), process.memory_info().rss / 2**20, process.num_threads(), process.num_fds())
            )
            readings = feed(monitor, speech[120 * RATE :]) + feed(monitor, noises[hour % len(noises)])
            readings += feed(monitor, (speech[: 30 * RATE] * 50).clip(-1, 1)) + feed(monitor, broken)
            readings += feed(monitor, np.zeros(60 * RATE, np.float32))
            for _ in range(20):
                readings += monitor.skip(0.3) + feed(monitor, speech[: 3 * RATE])
            readings += monitor.skip(400, "no_device")
            while readings[-1].time < 3600 * (hour + 1):
                readings += feed(monitor, room)
            states |= {reading.state for reading in readings}
    table(
        ("Hour", "Reading", "MB", "Threads", "Descriptors"), [(h, f"{v:.1f}", f"{m:.0f}", *n) for h, v, m, *n in rows]
    )
    _, values, memory, threads, descriptors = np.transpose(rows)
    drift, growth = values[HOURS // 2 :].mean() - values[: HOURS // 2].mean(), memory[1:].max() / memory[1] - 1
    print(f"\nStates: {sorted(states)}. Drift {drift:+.2f}, deviation {values.std():.2f}; memory grew {growth:.1%}.")
    return abs(drift) > 1 or growth > 0.05 or np.ptp(threads[1:]) > 0 or np.ptp(descriptors[1:]) > 0


if __name__ == "__main__":
    sys.exit(int(main()))
