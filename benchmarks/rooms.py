"""How far microphones, rooms, lines, noise and encodings move the starter's readings of unseen speakers.

python -m benchmarks.rooms [MODEL]   on the test share
python -m benchmarks.rooms devel     on the other shares, by cross-validation
"""

import sys
from collections import Counter
from functools import partial

import numpy as np

from benchmarks.common import DATA, read, table
from benchmarks.conditions import CHANNELS, EXTREMES, GAINS
from benchmarks.streams import listen, mean_value, sounds, streams
from benchmarks.unseen import starters
from monitor import load_model, score_file
from training.fitting.metrics import spearman
from training.work.workers import open_workers

SECONDS = 40
SETTLED_SECONDS = 20  # readings count once the window has nearly filled
CONDITIONS = {"Clean": lambda x, *_: x} | GAINS | CHANNELS | EXTREMES


def measure(number, model, samples, share):
    changed = (change(samples, np.random.default_rng(number), number, share) for change in CONDITIONS.values())
    return [[reading for reading in listen(model, one) if reading.time > SETTLED_SECONDS] for one in changed]


def conditions(found):
    means, rows = np.array([[mean_value(readings) for readings in stream] for stream in found]), []
    for at, name in list(enumerate(CONDITIONS))[1:]:
        states = Counter(reading.state for stream in found for reading in stream[at])
        valued = states.pop("ok", 0) / sum(len(stream[at]) for stream in found)
        shifts = np.abs(means[:, at] - means[:, 0])
        figures = (f"{np.nanmean(shifts):.1f}", f"{np.nanmax(shifts):.0f}") if np.isfinite(shifts).any() else ("", "")
        rows.append((name, *figures, f"{valued:.0%}", ", ".join(f"`{state}`" for state, _ in states.most_common(2))))
    table((f"{len(found)} streams", "Mean shift", "Largest", "With a value", "Otherwise"), rows)


def ranks_on_lines(model, workers):
    clips, rows = [sound for sound in sounds() if (sound.corpus, sound.share) == ("emodb", "test")], []

    def value(sound, change):
        outputs = model.clip_outputs(change(read(sound.path) / 2))
        return np.nan if outputs is None else outputs[0]

    for name, change in list(CHANNELS.items())[:3]:
        values = np.array(workers.run("", [partial(value, sound, change) for sound in clips]))
        known = np.isfinite(values)
        rank = spearman(np.array([int(sound.label) for sound in clips])[known], values[known])
        rows.append((name, f"{rank:.3f}", f"{known.mean():.0%}"))
    table(("EmoDB's test speakers", "Spearman", "With a value"), rows)


def encodings(model):
    values = {path.name: score_file(path, model).prediction for path in sorted((DATA / "formats").iterdir())}
    shifts = {name: np.nan if value is None else value - values["pcm16.wav"] for name, value in values.items()}
    table(("Encoding", "Shift"), [(name, f"{shift:+.1f}") for name, shift in shifts.items() if not abs(shift) < 1])


if __name__ == "__main__":
    devel = sys.argv[1:] == ["devel"]
    shares, model = ("train", "devel") if devel else ("test",), load_model(*sys.argv[1 + devel :])
    with open_workers() as workers:
        tasks = [
            partial(measure, at, starters()[sound.speaker] if devel else model, samples, shares[-1])
            for at, (sound, _, samples) in enumerate(streams(SECONDS, *shares))
        ]
        conditions(workers.run("", tasks))
        if not devel:
            ranks_on_lines(model, workers)
            encodings(model)
