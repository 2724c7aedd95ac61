"""Trains on Fisher vectors: a variant for each number of Gaussians."""

from functools import partial

from monitor.errors import SleepgaugeError
from monitor.features.fisher import FisherFeatures, FisherSettings, mixture_arrays, moments_of
from monitor.units import Arrays, Ints
from training.features.frames import CorpusFrames
from training.features.mixtures import learn_mixtures
from training.fitting.experiment import Experiment, Fit, Variant
from training.fitting.splits import Split
from training.kinds.plain import block_of
from training.settings import Fisher
from training.work.cache import Entry, key
from training.work.workers import Workers


def fit(experiment: Experiment, split: Split, workers: Workers) -> list[Fit]:
    recipe, frames = experiment.recipe, experiment.frames
    fisher, material = recipe.fisher, key([frames.entries[row].key for row in split.basis])
    tasks = []
    for size in fisher.sizes:
        entry = workers.cache.entry("mixtures", material, size, fisher.iterations, fisher.sample_frames, fisher.seed)
        tasks.append(partial(_learn, entry, frames, split.basis, fisher, size))
    variants = []
    for size, arrays in zip(fisher.sizes, workers.run("Mixtures", tasks), strict=True):
        features = FisherFeatures.restore(FisherSettings(recipe.front_end, recipe.narrowband), arrays)
        variants.append(Variant(f"2 x {size} Gaussians", features, [block_of("fisher", features, experiment, workers)]))
    return experiment.solve("fisher", variants, split, workers)


def _learn(entry: Entry, frames: CorpusFrames, rows: Ints, settings: Fisher, size: int) -> Arrays:
    def compute() -> Arrays:
        sample, mean, deviation = frames.sample(rows, settings.sample_frames)
        if len(sample) < size:
            raise SleepgaugeError(
                f"There are {len(sample)} training frames, too few for {size} Gaussians. Lower fisher.components."
            )
        found = learn_mixtures(moments_of(sample, mean, deviation), size, settings.iterations, settings.seed)
        return mixture_arrays(mean, deviation, found)

    return entry.get(compute)
