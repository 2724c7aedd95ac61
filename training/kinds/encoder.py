"""Trains on a pretrained speech model: a variant for each of its layers."""

from functools import partial
from pathlib import Path

from monitor.errors import SleepgaugeError
from monitor.features.encoder import EncoderFeatures, EncoderSettings
from monitor.features.pretrained import Pretrained, load_pretrained
from monitor.units import Floats
from training.corpus.clip import Clip
from training.features.block import Block
from training.features.whole import describe_clips
from training.fitting.experiment import Experiment, Fit, Variant
from training.fitting.splits import Split
from training.settings import Encoder
from training.work.workers import Workers


def fit(experiment: Experiment, split: Split, workers: Workers) -> list[Fit]:
    settings = experiment.recipe.encoder
    network, layers = check(settings)
    describe = partial(_all_layers, _name(settings), settings.seconds)
    pieces = describe_clips("Encoder", describe, (network.digest, settings.seconds), experiment.corpus.clips, workers)
    size, variants = network.shape[1], []
    for layer in layers:
        features = EncoderFeatures(EncoderSettings(_name(settings), network.digest, settings.seconds, layer, size))
        variants.append(Variant(f"layer {layer}", features, [Block(pieces, size, first_column=layer * size)]))
    return experiment.solve("encoder", variants, split, workers)


def check(settings: Encoder) -> tuple[Pretrained, tuple[int, ...]]:
    """The model, which is downloaded if need be, and the layers to try."""
    network = load_pretrained(_name(settings), settings.seconds, download=True)
    count = network.shape[0]
    if max(settings.layers, default=0) >= count:
        raise SleepgaugeError(f"'{settings.model}' has the layers 0 to {count - 1}. Choose encoder.layers among them.")
    return network, settings.layers or tuple(range(count))


def _name(settings: Encoder) -> str:
    folder = Path(settings.model).expanduser()
    return str(folder.absolute()) if folder.is_dir() else settings.model


def _all_layers(name: str, seconds: float, clip: Clip) -> Floats:
    return load_pretrained(name, seconds, download=True).layers(clip.read()).reshape(1, -1)
