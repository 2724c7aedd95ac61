"""The starter's accuracy and band, on speakers that it has not heard.

python -m benchmarks.starter [MODEL]   on the test share
python -m benchmarks.starter choose    where 50 lies and the band, from LibriSpeech's other readers
"""

import sys
from collections import defaultdict
from functools import partial
from itertools import combinations

import numpy as np

from benchmarks.common import read, table
from benchmarks.streams import BORED, NEUTRAL, SAD, listen, sounds
from monitor import load_model, score_file
from monitor.model.band import NORMAL_DEVIATIONS
from training.fitting.metrics import spearman
from training.work.workers import open_workers

OLDER = 40  # years


def readers(model, workers, *shares):
    """The readings with a value, for each reader who has any."""
    paths = [sound.path for sound in sounds() if sound.corpus == "librispeech" and sound.share in shares]
    streams = workers.run("", [partial(listen, model, read(path)) for path in paths])
    return [valued for stream in streams if (valued := [one for one in stream if one.value is not None])]


def choose(model, workers):
    heard = readers(model, workers, "train", "devel")
    pairs = [(own[0], own[-1]) for own in heard if own[-1].speech > 2 * own[0].speech]
    per_second = np.mean([(a.value - b.value) ** 2 / (1 / a.speech - 1 / b.speech) for a, b in pairs])
    middle = np.median([own[-1].value for own in heard])
    needed = [((own[-1].value - middle) / NORMAL_DEVIATIONS) ** 2 - per_second / own[-1].speech for own in heard]
    print(f"neutral_shift = {model.card.recipe['voice']['neutral_shift'] + 50 - middle:.1f}")
    print(f"speaker_deviation = {np.quantile(needed, 0.91) ** 0.5:.1f}")
    print(f"second_deviation = {per_second**0.5:.1f}")


def gap(values, label):
    """The mean over speakers."""
    cells = defaultdict(list)
    for sound, value in values.items():
        cells[sound.kind, sound.label].append(value)
    return np.mean(
        [np.mean(own) - np.mean(cells[name, NEUTRAL]) for (name, state), own in cells.items() if state == label]
    )


def report(model, workers):
    test = [
        s for s in sounds() if s.share == "test" and (s.corpus in ("emodb", "chapters") or s.label in (NEUTRAL, SAD))
    ]
    scores = workers.run("", [partial(score_file, sound.path, model) for sound in test])
    values = {
        sound: score.prediction for sound, score in zip(test, scores, strict=True) if score.prediction is not None
    }
    days = [sound for sound in values if sound.corpus == "chapters" and sound.path.stat().st_size > 180_000]  # a minute
    day = np.sqrt(np.mean([(values[a] - values[b]) ** 2 for a, b in combinations(days, 2) if a.kind == b.kind]))
    print(f"One reader's chapters differ by {day:.1f} (RMS).")
    groups = {"all": lambda s: True, "women": lambda s: s.sex == "f", "men": lambda s: s.sex == "m"}
    ages = {f"under {OLDER}": lambda s: s.age < OLDER, f"{OLDER} and over": lambda s: s.age >= OLDER}
    rows = []
    for corpus, parts in (("emodb", groups), ("crema", groups | ages)):
        for name, belongs in parts.items():
            own = {sound: value for sound, value in values.items() if sound.corpus == corpus and belongs(sound)}
            rank = spearman(np.array([int(sound.label) for sound in own]), np.array(list(own.values())))
            gaps = [gap(own, label) if corpus == "emodb" or label == SAD else np.nan for label in (BORED, SAD)]
            neutral = np.mean([value for sound, value in own.items() if sound.label == NEUTRAL])
            cells = ["" if np.isnan(one) else f"{one:.1f} ({one / day:.1f})" for one in gaps]
            rows.append(
                (f"{corpus}, {name}", len({sound.kind for sound in own}), f"{rank:.3f}", f"{neutral:.0f}", *cells)
            )
    table(("Speakers", "Count", "Spearman", "Neutral", "Bored, over neutral (in days)", "Sad"), rows)

    heard, rows = readers(model, workers, "test"), []
    for title, place in (("After 3 s", 0), ("After the whole clip", -1)):
        own = [valued[place] for valued in heard]
        half, holds = np.median([r.high - r.value for r in own]), np.mean([r.low <= 50 <= r.high for r in own])
        drowsy, median = np.mean([r.verdict == "drowsy" for r in own]), np.median([r.value for r in own])
        rows.append((title, f"{median:.0f}", f"±{half:.0f}", f"{holds:.0%}", f"{drowsy:.0%}"))
    table((f"{len(heard)} readers", "Median", "Band", "Holds 50", "Called drowsy"), rows)


if __name__ == "__main__":
    with open_workers() as workers:
        if sys.argv[1:] == ["choose"]:
            choose(load_model(), workers)
        else:
            report(load_model(*sys.argv[1:]), workers)
