"""What the constants for inferring speakers rest on: python -m benchmarks.like_voices

The voices are those of `benchmarks.evidence choose`, and EmoDB's that are not in its test partition.
"""

from itertools import combinations, product

import numpy as np

from benchmarks.common import EMODB, SCRATCH, table
from benchmarks.evidence import RECIPE, actors
from training.features.voices import ONE_VOICE, WEIGHTS, describe_voices, embed, group, sameness
from training.fitting.contrasts import centred
from training.train import corpus_for
from training.work.workers import open_workers


def some(parts, rows):
    return {name: part[rows] for name, part in parts.items()}


def sameness_of(count, parts, speakers):
    """Over every choice of so many speakers."""
    found = [sameness(some(parts, np.isin(speakers, names))) for names in combinations(np.unique(speakers), count)]
    return f"{min(found):.2f} to {max(found):.2f}; {np.mean(np.array(found) >= ONE_VOICE):.0%} pass for one"


def level_left(weights, parts, speakers):
    """The share of the variance between speakers that is still there within groups."""
    who, groups = speakers == np.unique(speakers)[:, None], group(embed(parts, weights))
    return f"{sum(centred(own * 1.0, groups).var() for own in who) / who.var(axis=1).sum():.2f}"


def main(workers):
    crema, emodb = actors(workers, choosing=True), corpus_for(RECIPE, EMODB, workers)
    seen = emodb.partitions != "test"
    corpora = (
        (describe_voices(crema.clips, workers, RECIPE.front_end), crema.speakers),
        (some(describe_voices(emodb.clips, workers), seen), emodb.speakers[seen]),
    )
    table(("Speakers", "CREMA-D", "EmoDB"), [(n, *(sameness_of(n, *one) for one in corpora)) for n in (1, 2, 3)])
    tried = [WEIGHTS | {"speech": speech, "room": room} for speech, room in product((0, 0.8, 1.6), (0, 0.5, 1))]
    rows = [(*weights.values(), *(level_left(weights, *one) for one in corpora)) for weights in tried]
    table((*WEIGHTS, "Left in CREMA-D", "Left in EmoDB"), rows)


if __name__ == "__main__":
    SCRATCH.mkdir(exist_ok=True)
    with open_workers() as opened:
        main(opened)
