"""Trains on auDeep's representations: a variant for each threshold, and one for all together."""

from monitor.features.audeep import AudeepFeatures, AudeepSettings
from training.features.representations import learn_representations
from training.fitting.experiment import Experiment, Fit, Variant
from training.fitting.splits import Split
from training.work.workers import Workers


def fit(experiment: Experiment, split: Split, workers: Workers) -> list[Fit]:
    settings, rate = experiment.recipe.audeep, experiment.recipe.front_end.sample_rate
    learnt = learn_representations(experiment.corpus.clips, split.basis, settings, rate, workers)
    choices = {f"{floor:g} dB": [at] for at, floor in enumerate(settings.clip_db)}
    if len(learnt) > 1:
        choices["concatenated"] = list(range(len(learnt)))
    variants = []
    for name, chosen in choices.items():
        own = AudeepSettings(rate, settings.spectrogram, tuple(settings.clip_db[at] for at in chosen), centred=True)
        features = AudeepFeatures(own, tuple(learnt[at].encoder for at in chosen))
        variants.append(Variant(name, features, [learnt[at].block for at in chosen]))
    return experiment.solve("audeep", variants, split, workers)
