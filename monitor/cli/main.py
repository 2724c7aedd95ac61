"""The entry point. It imports only what the chosen command needs."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from monitor.cli.options import COMMANDS, SETTINGS, build_parser
from monitor.cli.process import fail
from monitor.cli.stdio import set_up_streams
from monitor.errors import SleepgaugeError
from monitor.places import settings_file

_INTERRUPTED, _BROKEN_PIPE = 130, 141  # as a shell reports them


def main(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    arguments = list(arguments)
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help", "--version")):
        arguments.insert(0, "live")
    try:
        options = parse(arguments)
        module, _, function = options.handler.partition(":")
        status: int | None = getattr(import_module(module), function)(options)
        sys.stdout.flush()
        return status or 0
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _BROKEN_PIPE
    except SleepgaugeError as error:
        return fail(str(error))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return fail(f"{place}{error.strerror or error}. Check the path, its permissions and the disk's space.")
    except MemoryError:
        return fail("Out of memory. Use fewer --jobs, a smaller codebook or less data.")


def parse(arguments: list[str]) -> argparse.Namespace:
    """The command line goes before the settings file."""
    parser = build_parser(with_plugins=arguments[0] not in COMMANDS)
    options = parser.parse_args(arguments)
    if arguments[0] not in SETTINGS or not (options.settings or settings_file().exists()):
        return options
    from monitor.cli.settings import read_settings

    settings = read_settings(options.settings or settings_file(), parser.parse_args(["live"]).parser)
    options.parser.set_defaults(**{name: settings[name] for name in SETTINGS[arguments[0]] if name in settings})
    return parser.parse_args(arguments)


def run() -> None:
    # Every command parallelises by itself, and idle BLAS threads spin.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(name, "1")
    try:
        set_up_streams()
        status = main(sys.argv[1:])
    except SleepgaugeError as error:
        status = fail(str(error))
    except SystemExit as ending:  # argparse's, after --help or a mistake
        status = int(ending.code or 0)
    if status != _INTERRUPTED:
        with suppress(OSError):
            sys.stdout.flush()
    # Everything is written. A normal exit would wait for PortAudio, which hangs on a dead device.
    os._exit(status)
