"""The starter's accuracy and band, on speakers that it did not see."""

from functools import partial

import numpy as np

from benchmarks.common import read, readers, table
from benchmarks.speakers import BORED, NEUTRAL, SAD, listen, mean_value, talk, unseen_speakers
from monitor import load_model, score_file
from monitor.outputs.wording import word
from training.fitting.metrics import auc, spearman
from training.work.workers import open_workers

SETTINGS_CHOSEN_ON = 7  # the first speakers: EmoDB's train and devel partitions here


def accuracy(speakers, values):
    labels = np.concatenate([speaker.labels for speaker in speakers])
    pooled = np.concatenate(values)
    pairs = [
        (s.labels[m] == BORED, v[m])
        for s, v in zip(speakers, values, strict=True)
        for m in [np.isin(s.labels, (NEUTRAL, BORED))]
    ]
    gap = pooled[labels >= BORED].mean() - pooled[labels == NEUTRAL].mean()
    means = " / ".join(f"{pooled[labels == label].mean():.0f}" for label in (NEUTRAL, BORED, SAD))
    return (f"{spearman(labels, pooled):.3f}", f"{np.mean([auc(*pair) for pair in pairs]):.3f}", f"{gap:.1f}", means)


def windows(speaker, label, seed):
    """The first reading of a stream, and one with a full window."""
    readings = listen(speaker.model, talk(speaker.clips(label), 30, np.random.default_rng(seed)))
    valued = [reading for reading in readings if reading.value is not None]
    return speaker.name, label, valued[0], valued[-1]


def main():
    with open_workers() as workers:
        speakers = unseen_speakers(workers)
        scores = [workers.run("", [partial(score_file, path, s.model) for path in s.paths]) for s in speakers]
        values = [np.array([score.prediction for score in own], float) for own in scores]
        print("Clips without a value:", int(np.isnan(np.concatenate(values)).sum()))
        groups = {"All ten": slice(None), "The three not used to choose settings": slice(SETTINGS_CHOSEN_ON, None)}
        rows = [(name, *accuracy(speakers[some], values[some])) for name, some in groups.items()]
        table(("EmoDB speakers", "Spearman", "AUC, bored over neutral", "Gap", "Neutral / bored / sad"), rows)

        tasks = [
            partial(windows, speaker, label, seed)
            for speaker in speakers
            for label in (1, 2, NEUTRAL, BORED, SAD)
            for seed in range(4)
        ]
        found = workers.run("", tasks)
        starter = load_model()
        streams = workers.run("", [partial(listen, starter, read(path)) for path in readers()])

    def covered(name, label, reading):
        typical = np.mean([full.value for other, state, _, full in found if state == label and other != name])
        return reading.low <= typical <= reading.high

    heard = [valued for stream in streams if (valued := [one for one in stream if one.value is not None])]
    rows = []
    for title, at, place in (("First reading (3 s)", 2, 0), ("Full window; for LibriSpeech, the whole clip", 3, -1)):
        emodb = np.mean([covered(one[0], one[1], one[at]) for one in found])
        libri = np.mean([valued[place].low <= 50 <= valued[place].high for valued in heard])
        half = starter.card.band.half_width(3 if at == 2 else 20)
        rows.append((title, f"±{half:.0f}", f"{emodb:.0%}", f"{libri:.0%}"))
    table(("Band", "Width", "EmoDB: holds the others' mean for that state", "LibriSpeech: holds 50"), rows)
    last = [valued[-1] for valued in heard]
    drowsy = np.mean([word(reading) == "drowsy" for reading in last])
    figures = (
        f"{np.median([r.value for r in last]):.1f}",
        f"{np.std([mean_value(v) for v in heard]):.1f}",
        f"{drowsy:.1%}",
    )
    table(("LibriSpeech readers", "Median", "Deviation", "Called drowsy"), [(len(last), *figures)])


if __name__ == "__main__":
    main()
