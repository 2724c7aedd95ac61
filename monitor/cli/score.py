"""The command `score`."""

import os
import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor

from monitor.cli.process import fail, say
from monitor.errors import SleepgaugeError
from monitor.model.file import load_model
from monitor.outputs.text import write_rows
from monitor.stream.clips import Score, score_file

_MAX_THREADS = 8  # beyond this the interpreter's lock is the limit


def score(options: Namespace) -> int:
    model, status = load_model(options.model), 0

    def attempt(name: str) -> Score | SleepgaugeError:
        try:
            return score_file(name, model)
        except SleepgaugeError as error:
            return error

    write_rows(sys.stdout, [("file_name", "prediction")])
    pool = ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1))
    try:
        for name, result in zip(options.files, pool.map(attempt, options.files), strict=True):
            if isinstance(result, SleepgaugeError):
                status, result = fail(str(result)), Score(None)
            for message in (result.damage, result.note and f"{name}: {result.note}"):
                if message:
                    say(message)
            value = result.prediction
            write_rows(sys.stdout, [(name, round(value, 4) if isinstance(value, float) else value)])
            sys.stdout.flush()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return status
