"""What it costs to give training copies to only a sample of the clips: python -m benchmarks.copies

`live` is trained on every third clip of CREMA-D's train and devel actors, and scored on all clips of its test actors.
"""

import csv
from functools import partial

import numpy as np

from benchmarks.common import DATA, SCRATCH, read, table
from benchmarks.conditions import CHANNELS
from benchmarks.streams import talk
from monitor.admission.clips import frames_for_model
from monitor.frontend.settings import SPEECH_FRONT_END
from training.recipe import load_recipe
from training.train import corpus_for, train
from training.work.workers import open_workers

SETTINGS = {
    "All": "augment.copied_minutes=1e6",
    "20 minutes": "augment.copied_minutes=20",
    "4 minutes": "augment.copied_minutes=4",  # the share that 45 minutes are of SLEEP's train and devel
    "None": "augment.copies=0",
}
STREAM_SECONDS = 30


def thinned_table():
    rows = list(csv.DictReader((DATA / "crema" / "labels.csv").read_text().splitlines()))
    rows = [row | {"file_name": DATA / "crema" / row["file_name"]} for row in rows]
    kept = np.random.default_rng(0).random(len(rows)) < 1 / 3
    with (path := SCRATCH / "crema-third.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row for row, keep in zip(rows, kept, strict=True) if keep or row["partition"] == "test")
    return path, [row for row in rows if row["partition"] == "test"]


def versions(number, paths):
    """The frames of an actor's talk, and of the same through each channel."""
    rng = np.random.default_rng(number)
    samples = talk([read(path) for path in paths], STREAM_SECONDS, rng)
    samples *= 0.5 / np.abs(samples).max()
    heard = samples, *(change(samples, rng, number, "test") for change in CHANNELS.values())
    return [frames_for_model(one, SPEECH_FRONT_END, reads_narrowband=True) for one in heard]


def value(model, frames):
    (features,) = model.running
    return model.unclipped_value([features.describe(features.encode(frames))]) if len(frames) else np.nan


def main(workers):
    path, tested = thinned_table()
    actors = sorted({row["speaker"] for row in tested})
    paths = ([row["file_name"] for row in tested if row["speaker"] == actor] for actor in actors)
    streams = workers.run("", [partial(versions, *pair) for pair in enumerate(paths)])
    for name, setting in SETTINGS.items():
        recipe = load_recipe("live", [setting])
        model = train(recipe, corpus_for(recipe, path, workers), workers).model
        found, values = model.card.metrics["test"], np.array([[value(model, one) for one in own] for own in streams])
        shifts = np.nanmean(np.abs(values[:, 1:] - values[:, :1]), axis=0)
        spearman = "{:.3f} ({:.2f} to {:.2f})".format(found["spearman"], *found["intervals"]["spearman"])
        yield (
            name,
            spearman,
            f"{found['within_speaker']['spearman']:.3f}",
            f"{shifts.mean():.2f}",
            f"{shifts.max():.2f}",
        )


if __name__ == "__main__":
    SCRATCH.mkdir(exist_ok=True)
    with open_workers() as opened:
        table(("Clips with copies", "Spearman", "Within actors", "Mean shift", "Worst channel's"), main(opened))
