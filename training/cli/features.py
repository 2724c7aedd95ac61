"""The command `features`."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from monitor.cli.process import say
from monitor.errors import SleepgaugeError
from monitor.features.bags.features import BagFeatures
from monitor.frontend.settings import FrontEndSettings
from monitor.frontend.smile.functionals import functional_names
from monitor.frontend.smile.llds import lld_names
from monitor.model.file import load_model, model_path
from monitor.storage.files import check_outputs
from monitor.units import LLD_COUNT
from training.cli.common import columns_for, workers_for
from training.corpus.clip import Clip
from training.corpus.corpus import Corpus, load_corpus
from training.corpus.labels import Target, as_written
from training.features.exported import Exported
from training.features.frames import FrameRecipe
from training.features.openxbow import Words, read_codebook, write_codebook
from training.reports.export import write_features
from training.work.cache import file_key


def features(options: Namespace) -> None:
    tables = [path for path in (options.llds, options.bags, options.functionals, options.egemaps) if path]
    outputs = [*tables, *([options.save_codebook] if options.save_codebook else [])]
    if not outputs:
        raise SleepgaugeError("Say what to write: --llds, --bags, --functionals, --egemaps or --save-codebook.")
    if tables and bool(options.data) == bool(options.files):
        raise SleepgaugeError("Name the recordings: either as files or with --data.")
    if options.labels and not options.data:
        raise SleepgaugeError("--labels takes them from a corpus. Name one with --data.")
    words = _words(options)
    if words is None and (options.bags or options.save_codebook):
        raise SleepgaugeError("Bags and codebooks need words. Give --model or --codebook.")

    with workers_for(options) as workers:
        names, sources, facts = options.files, [Path(name) for name in options.files], {}
        clips = [Clip(path.absolute(), file_key(path)) for path in sources]
        if options.data:
            corpus = load_corpus(options.data, workers, Target(ignored=True), columns_for(options))
            names, clips, sources = corpus.names, corpus.clips, corpus.sources
            facts = _facts(corpus) if options.labels else {}
        check_outputs(outputs, [*sources, model_path(options.model), options.codebook])
        export = Exported(names, clips, words.frames if words else FrameRecipe(FrontEndSettings()), workers)
        write = partial(write_features, names=names, facts=facts)
        if options.functionals:
            write(options.functionals, functional_names("ComParE_2016"), values=export.functionals())
        if options.egemaps:
            write(options.egemaps, functional_names("eGeMAPSv02"), values=export.egemaps())
        if options.llds:
            llds = lld_names()
            write(options.llds, ["frameTime", *llds, *(f"{name}_de" for name in llds)], values=export.llds())
        if options.bags and words:
            write(
                options.bags, [f"word_{word}" for word in range(words.quantiser.word_count)], values=export.bags(words)
            )
    if options.save_codebook and words:
        write_codebook(words, options.save_codebook)
        if len(words.quantiser.codebooks) > 1:
            say("An openXBOW codebook holds one member: this is the first. --member chooses another.")
        if words.frames.front_end.level or words.frames.front_end.gate:
            say(
                "Its words are for this model's front end. Give openXBOW only LLDs that were written with this --model."
            )
    hint = " --labels adds each clip's speaker and label." if tables and options.data and not options.labels else ""
    say(f"Wrote {', '.join(map(str, outputs))}.{hint}")


def _facts(corpus: Corpus) -> dict[str, Sequence[str | float]]:
    """The label comes last, where Weka looks for it."""
    columns = {"speaker": corpus.speakers, "partition": corpus.partitions, "visit": corpus.visits, **corpus.groups}
    first = {clip: row for row, clip in reversed(corpus.listed)}
    known: dict[str, Sequence[str | float]] = {name: column.tolist() for name, column in columns.items() if any(column)}
    return known | {"label": as_written([first[clip] for clip in range(len(corpus.clips))])}


def _words(options: Namespace) -> Words | None:
    if options.codebook:
        words = read_codebook(options.codebook)
        if len(words.quantiser.mean) != 2 * LLD_COUNT:
            raise SleepgaugeError(f"{options.codebook} is not for 65 LLDs and 65 deltas. Use one that is.")
        return words
    if not options.model:
        return None
    found = [s.features for s in load_model(options.model).systems if isinstance(s.features, BagFeatures)]
    if not found:
        raise SleepgaugeError(f"{options.model} has no codebooks. Give a BoAW model.")
    quantiser, settings = found[0].quantiser, found[0].settings
    if options.member:
        if options.member > len(quantiser.codebooks):
            raise SleepgaugeError(f"The model has {len(quantiser.codebooks)} members. Choose one of those.")
        quantiser = replace(quantiser, codebooks=quantiser.codebooks[options.member - 1][None])
    return Words(quantiser, settings.weighting, FrameRecipe(settings.front_end, settings.reads_narrowband))
