"""Simulated users: how often the gauge switches to KSS, when it should and when it should not.

Each check-in is a mixture of one EmoDB speaker's clips, picked so that the starter gives the wanted value.
The ratings are made up.
"""

from functools import partial

import numpy as np

from benchmarks.common import EMODB, read, table
from monitor import load_model
from monitor.personal import kss
from training.corpus.corpus import load_corpus
from training.work.workers import open_workers

USERS = 300
CHECKINS = 30


def voice_pools(workers):
    """For each speaker: bags of mixtures of calm clips, in order of the starter's value, and those values."""
    corpus, (system,) = load_corpus(EMODB, workers), load_model().systems
    rng, pools = np.random.default_rng(0), []
    for name in np.unique(corpus.speakers):
        rows = np.flatnonzero((corpus.speakers == name) & (corpus.labels >= 4))
        clips = np.array([system.features.of_clip(read(corpus.clips[row].path)) for row in rows])
        bags = rng.dirichlet(np.full(len(rows), 0.15), 300) @ clips
        values = bags @ system.weights[:, 0] + system.bias[0]
        pools.append((bags[values.argsort()], np.sort(values)))
    return pools


def correlated(strength):
    def draw(rng, days, clock):
        voice = rng.normal(size=len(days))
        return voice, strength * voice + np.sqrt(1 - strength**2) * rng.normal(size=len(days))

    return draw


def by_clock(rng, days, clock):
    """Both follow the time of day, and nothing else joins them."""
    tiredness = (clock - 15) / 4.5
    return tiredness + rng.normal(0, 0.5, len(days)), tiredness + rng.normal(0, 0.4, len(days))


def drifting(walks):
    def draw(rng, days, clock):
        steps = rng.normal(size=(2, days[-1] + 1))
        levels = (steps.cumsum(axis=1) if walks else steps)[:, days]
        return (levels - levels.mean(axis=1, keepdims=True)) / levels.std(axis=1, keepdims=True) + rng.normal(
            0, 0.3, levels.shape
        )

    return draw


def first_switch(pools, draw, user):
    rng = np.random.default_rng(user)
    days = np.arange(CHECKINS) // (1 + user % 4)  # one to four check-ins a day
    hours = np.sort(24 * days + rng.uniform(8, 22, CHECKINS))
    voice, feeling = draw(rng, days, hours % 24)
    bags, values = pools[user % len(pools)]
    picked = values.searchsorted(values.mean() + values.std() * voice).clip(0, len(values) - 1)
    columns = hours, hours % 24, np.round(5 + 1.8 * feeling).clip(1, 9), values[picked], bags[picked]
    shares = bags.mean(axis=0)
    for count in range(kss.MIN_CHECKINS, CHECKINS + 1):
        if kss.judge(kss.Checkins(*(column[:count] for column in columns), shares)).missing is None:
            return count
    return np.inf


def main():
    scenarios = {
        "Shuffled ratings": correlated(0),
        "Ratings and voice follow the time of day": by_clock,
        "Each has its own level each day": drifting(walks=False),
        "Each drifts as a random walk": drifting(walks=True),
    } | {f"Correlation {strength}": correlated(strength) for strength in (0.4, 0.6, 0.7, 0.8, 0.9)}
    with open_workers(jobs=1) as workers:
        pools, rows = voice_pools(workers), []
        for name, draw in scenarios.items():
            counts = np.array(workers.run("", [partial(first_switch, pools, draw, user) for user in range(USERS)]))
            rows.append((name, *(f"{np.mean(counts <= limit):.1%}" for limit in (10, 20, 30))))
    table((f"{USERS} simulated users each", "Switched within 10", "Within 20", "Within 30"), rows)


if __name__ == "__main__":
    main()
