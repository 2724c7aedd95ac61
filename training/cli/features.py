"""The command `features`."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from monitor.cli.process import say
from monitor.errors import SleepgaugeError
from monitor.features.bags.features import BagFeatures
from monitor.features.bags.quantiser import Quantiser, weigh
from monitor.frontend.settings import FrontEndSettings
from monitor.model.file import load_model, model_path
from monitor.storage.files import check_outputs
from monitor.stream.score import why_unread
from monitor.units import LLD_COUNT, Floats
from training.cli.common import columns_for, workers_for
from training.corpus.clip import Clip
from training.corpus.corpus import load_corpus
from training.corpus.labels import Target
from training.features.frames import CorpusFrames, FrameRecipe
from training.features.openxbow import read_codebook, write_codebook
from training.reports.export import write_bags, write_llds
from training.work.cache import file_key


def features(options: Namespace) -> None:
    outputs = [path for path in (options.llds, options.bags, options.save_codebook) if path]
    if not outputs:
        raise SleepgaugeError("Say what to write: --llds, --bags or --save-codebook.")
    if (options.llds or options.bags) and bool(options.data) == bool(options.files):
        raise SleepgaugeError("Name the recordings: either as files or with --data.")
    recipe, quantiser, weighting = _words(options)
    if quantiser is None and (options.bags or options.save_codebook):
        raise SleepgaugeError("Bags and codebooks need words. Give --model or --codebook.")

    with workers_for(options) as workers:
        names, sources = options.files, [Path(name) for name in options.files]
        clips = [Clip(path.absolute(), file_key(path)) for path in sources]
        if options.data:
            corpus = load_corpus(options.data, workers, Target(ignored=True), columns_for(options))
            names, clips, sources = corpus.names, corpus.clips, corpus.sources
        check_outputs(outputs, [*sources, model_path(options.model), options.codebook])
        entries = []
        if clips:
            stored = CorpusFrames(clips, np.zeros(len(clips), int), recipe, workers)
            entries = stored.entries
            for row in np.flatnonzero(stored.lengths[:, 0] == 0).tolist():
                say(f"{names[row]} has no frames. {why_unread(stored.lack(row))}")

    def frames() -> Iterator[tuple[str, Floats]]:
        return ((name, entry.read()["frames"]) for name, entry in zip(names, entries, strict=True))

    if options.llds:
        write_llds(options.llds, frames())
    if options.bags and quantiser:
        bags = ((name, weigh(quantiser.count(quantiser.words(own)), len(own), weighting)) for name, own in frames())
        write_bags(options.bags, bags, quantiser.word_count)
    if options.save_codebook and quantiser:
        write_codebook(quantiser, weighting, options.save_codebook)
        if len(quantiser.codebooks) > 1:
            say("An openXBOW codebook holds one member: this is the first. --member chooses another.")
    say(f"Wrote {', '.join(map(str, outputs))}.")


def _words(options: Namespace) -> tuple[FrameRecipe, Quantiser | None, str]:
    if options.codebook:
        quantiser, weighting = read_codebook(options.codebook)
        if len(quantiser.mean) != 2 * LLD_COUNT:
            raise SleepgaugeError(f"{options.codebook} is not for 65 LLDs and 65 deltas. Use one that is.")
        return FrameRecipe(FrontEndSettings()), quantiser, weighting
    if not options.model:
        return FrameRecipe(FrontEndSettings()), None, ""
    found = [s.features for s in load_model(options.model).systems if isinstance(s.features, BagFeatures)]
    if not found:
        raise SleepgaugeError(f"{options.model} has no codebooks. Give a BoAW model.")
    quantiser = found[0].quantiser
    if options.member:
        if options.member > len(quantiser.codebooks):
            raise SleepgaugeError(f"The model has {len(quantiser.codebooks)} members. Choose one of those.")
        quantiser = replace(quantiser, codebooks=quantiser.codebooks[options.member - 1][None])
    settings = found[0].settings
    return FrameRecipe(settings.front_end, settings.reads_narrowband), quantiser, settings.weighting
