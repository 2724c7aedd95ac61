"""The command `score`."""

import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from functools import partial

from monitor.audio.recording import Recording
from monitor.cli.options import EACH
from monitor.cli.process import fail, say
from monitor.errors import SleepgaugeError
from monitor.features.markers import Markers
from monitor.frontend.bulk import thread_count
from monitor.model.file import load_model
from monitor.outputs.text import write_rows
from monitor.outputs.wording import meaning
from monitor.personal.adapt import adapt
from monitor.personal.adapted import AdaptedModel
from monitor.personal.profile import Profile
from monitor.stream.score import Score, score_file

type _Result = tuple[int | None, Score | SleepgaugeError]  # for one channel, or for the whole file


def score(options: Namespace) -> int:
    model, status, each = AdaptedModel(load_model(options.model)), 0, options.channel == EACH
    if options.profile:
        model = adapt(model.model, Profile(options.profile).require())
        say(f"{meaning(model)} {model.note}".strip())
    marker_names = [field.name for field in fields(Markers)] if options.markers else []

    def attempt(name: str) -> list[_Result]:
        try:
            channels = _channels(name, options.track) if each else [options.channel]
            read = partial(score_file, name, model, track=options.track, markers=options.markers)
            return [(channel, read(channel=channel)) for channel in channels]
        except SleepgaugeError as error:
            return [(None, error)]

    write_rows(sys.stdout, [("file_name", *(["channel"] if each else []), "prediction", *marker_names)])
    pool = ThreadPoolExecutor(thread_count())
    try:
        for name, results in zip(options.files, pool.map(attempt, options.files), strict=True):
            messages: list[str] = []
            for channel, result in results:
                if isinstance(result, SleepgaugeError):
                    status, result = fail(str(result)), Score(None)
                messages += result.messages
                if result.note:
                    messages.append(f"{name}, channel {channel}: {result.note}" if each else f"{name}: {result.note}")
                value = round(result.prediction, 4) if isinstance(result.prediction, float) else result.prediction
                markers = [getattr(result.markers, marker, None) for marker in marker_names]
                write_rows(sys.stdout, [(name, *([channel] if each else []), value, *markers)])
            sys.stdout.flush()
            for message in dict.fromkeys(messages):
                say(message)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return status


def _channels(name: str, track: int | None) -> range:
    recording = Recording(name, track=track)
    with recording.opened() as decoder:
        if decoder.piped:
            raise SleepgaugeError(
                f"{recording.name} is a pipe, which can be read only once. Save it to a file, or choose one --channel."
            )
        return range(1, decoder.channel_count + 1)
