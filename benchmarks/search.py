"""Picks the starter's weights and penalties, by cross-validation over the speakers outside the test share.

python -m benchmarks.search [KEY=VALUE ...]   such as codebook.emphasis.mfcc=1, to compare codebooks

It solves the recipe's ridge regression from sums that it keeps, on four members, so that a try takes a moment.
"""

import sys
from functools import cache, partial
from itertools import combinations

import numpy as np
from msgspec import structs
from scipy import linalg

from benchmarks.conditions import CHANNELS
from benchmarks.streams import sounds, streams
from benchmarks.unseen import admitted, kept, ticks_of
from monitor.model.scales import POINTS_PER_STEP
from training.bundled.starter import write_tables
from training.features import bags
from training.fitting.contrasts import centred
from training.fitting.experiment import Experiment
from training.fitting.metrics import spearman
from training.fitting.penalties import nuisances, penalty_of
from training.fitting.scaling import fit_scaling
from training.recipe import load_recipe
from training.train import corpus_for
from training.work.workers import open_workers

MEMBERS, ROUNDS, TRIES = 4, 12, 16
NEUTRAL, BORED, SAD = 5, 7, 8
# What each figure should reach, and the miss that counts as one unit. Shifts are in points.
AIMS = {"Spearman": (0.88, -0.01), "bored / day": (3, -0.25), "CREMA-D sad / day": (3, -0.3)}
AIMS |= {"Drowsy gap": (20, -1), "The second weakest actor's / day": (5.5, -0.4)}  # a shrunken scale hides shifts
AIMS |= {"Much slower and flatter": (18, -1.5)}
AIMS |= {name: (3.5 if "kHz" in name or "G.711" in name else 3, 2 if "300" in name else 0.75) for name in CHANNELS}


def changed_streams(workers):
    def versions(number, samples):
        changed = (change(samples, np.random.default_rng(number), number, "devel") for change in CHANNELS.values())
        return [admitted(ticks_of(one)).values for one in (samples, *changed)]

    found = streams(30, "train", "devel")
    frames = workers.run("", [partial(versions, at, samples) for at, (*_, samples) in enumerate(found)])
    return [(sound.speaker, own) for (sound, *_), own in zip(found, frames, strict=True)]


class Search:
    def __init__(self, recipe, workers):
        self.recipe, codebook = recipe, recipe.codebook
        self.corpus = corpus_for(recipe, write_tables(sounds(), workers.cache.folder / "starter", workers), workers)
        experiment = Experiment(recipe, self.corpus, workers)
        plan, self.grouping, self.usable = experiment.plan(), experiment.grouping, experiment.usable
        quantiser = bags.learn_ensemble(
            experiment.frames, plan.final.basis, codebook, codebook.size, "kmeans++", workers
        )
        every = np.arange(len(self.usable))
        members = [block.load(every) for block in bags.count_bags(experiment.frames, quantiser, "frames", workers)]
        self.bags = np.hstack([values.own for values in members])
        self.sums = [
            workers.run("", [partial(self.summed, values, split) for values in members]) for split in plan.folds
        ]
        names = self.corpus.speakers
        fold_of = {name: at for at, split in enumerate(plan.folds) for name in {*names} - {*names[split.basis]}}
        self.folds = np.array([fold_of[name] for name in names])
        found = [(name, own) for name, own in kept("changed", ["gate.npz"], changed_streams) if name in fold_of]
        self.stream_folds = [fold_of[name] for name, _ in found]
        self.streams = np.array(
            [[quantiser.count(quantiser.words(one)) / (len(one) or np.nan) for one in own] for _, own in found]
        )

    def summed(self, values, split):
        rows = np.concatenate([split.train, split.unlabelled])
        scale = fit_scaling(values[rows], "standard", self.recipe.augment, self.grouping[rows]).scale
        covariances = {name: cache(f) for name, f in nuisances(values[rows], scale, self.grouping[rows]).items()}
        terms = []
        for origin, least in ((0, 0), (0, NEUTRAL), (1, 0), (2, 0), (2, NEUTRAL)):
            own = split.train[(self.corpus.origins[split.train] == origin) & (self.corpus.labels[split.train] >= least)]
            x, y = (
                centred(z, self.grouping.speakers[own]) for z in (values[own].means() / scale, self.corpus.labels[own])
            )
            terms.append((x.T @ x / len(own), (x.T @ y / len(own)).astype(np.float32)))
        return scale, covariances, terms

    def figures(self, settings):
        augment = structs.replace(self.recipe.augment, **{k: v for k, v in settings.items() if "penalty" in k})
        focus, crema, styles = (settings[name] for name in ("focus_weight", "crema", "styles"))
        shares = np.array([1, focus, crema * (1 + focus), styles, styles * focus], np.float32)
        shares /= shares.sum()

        def solved(scale, covariances, terms):
            left, right = (
                sum(share * term[side] for share, term in zip(shares, terms, strict=True)) for side in (0, 1)
            )
            left += penalty_of(covariances, augment) / np.float32(settings["c"])
            return linalg.cho_solve(linalg.cho_factor(left, check_finite=False), right) / scale

        weights = np.array([np.concatenate([solved(*member) for member in fold]) for fold in self.sums])
        corpus, people = self.corpus, self.grouping.speakers
        actors, every = self.usable & (corpus.origins == 0), self.bags @ weights.T
        every -= [every[actors & (self.folds != fold), fold].mean() for fold in range(len(weights))]
        values = every[np.arange(len(every)), self.folds]
        x, y = (centred(z[actors], people[actors]) for z in (values, corpus.labels))
        slope = POINTS_PER_STEP * (x @ y) / (x @ x)

        def mean(rows):
            return slope * values[self.usable & rows].mean() if (self.usable & rows).any() else np.nan

        def gaps(origin, *labels):
            own = (people == person for person in np.unique(people[corpus.origins == origin]))
            low, neutral = np.isin(corpus.labels, labels), corpus.labels == NEUTRAL
            return np.array([mean(rows & low) - mean(rows & neutral) for rows in own])

        readers = np.unique(people[corpus.origins == 3])
        days = ([mean(corpus.days == day) for day in np.unique(corpus.days[people == reader])] for reader in readers)
        day = np.sqrt(np.nanmean([(a - b) ** 2 for own in days for a, b in combinations(own, 2)]))
        heard = slope * np.einsum("scw,sw->sc", self.streams, weights[self.stream_folds])
        shifts = np.nanmean(np.abs(heard[:, 1:] - heard[:, :1]), axis=0)
        rank, drowsy = spearman(corpus.labels[actors], values[actors]), np.sort(gaps(0, BORED, SAD))
        found = rank, gaps(0, BORED).mean() / day, np.nanmean(gaps(1, SAD)) / day, drowsy.mean(), drowsy[1] / day
        return dict(zip(AIMS, (*found, np.nanmean(gaps(2, 7)), *shifts), strict=True))


def cost(figures):
    misses = np.array([(figures[name] - aim) / unit for name, (aim, unit) in AIMS.items()])
    return np.sum(np.maximum(misses + 0.3, 0) ** 2)


def main():
    recipe, rng = load_recipe("starter", [*sys.argv[1:], f"codebook.seeds={MEMBERS}"]), np.random.default_rng(0)
    best = {name: value for name, value in structs.asdict(recipe.augment).items() if "penalty" in name}
    best |= {
        "c": recipe.regressor.costs[0],
        "crema": recipe.labels.weights[1],
        "styles": recipe.labels.weights[2],
        "focus_weight": recipe.labels.focus_weight,
    }
    with open_workers() as workers:
        search = Search(recipe, workers)
        figures = search.figures(best)
        for number in range(ROUNDS):
            step = 0.5 * 0.9**number
            tries = [
                {k: float(f"{v * np.exp(rng.normal(0, step)):.2g}") for k, v in best.items()} for _ in range(TRIES)
            ]
            found = workers.run("", [partial(search.figures, one) for one in tries])
            best, figures = min([(best, figures), *zip(tries, found, strict=True)], key=lambda pair: cost(pair[1]))
    print(best, *(f"{name}: {value:.3g}" for name, value in figures.items()), sep="\n")


if __name__ == "__main__":
    main()
