"""The commands `live`, `replay` and `demo`."""

import math
import sys
import time
from argparse import Namespace
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path

from monitor.admission.clips import frames_for_model
from monitor.cli.listeners import Listeners
from monitor.cli.process import native_errors_hidden, say, stoppable
from monitor.errors import SleepgaugeError
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.jit import on_first_compile
from monitor.model.file import load_model, model_path
from monitor.outputs.reports.keeper import ReviewKeeper
from monitor.personal.adapt import adapt_to_speech
from monitor.personal.adapted import AdaptedModel
from monitor.personal.names import DEFAULT_NAME
from monitor.personal.profile import Profile
from monitor.places import ASSETS
from monitor.shifts.log import Span
from monitor.shifts.review import local
from monitor.storage.files import check_outputs
from monitor.storage.history import History
from monitor.storage.history_rows import QUARTER_SECONDS
from monitor.stream.alarm import AlertSettings
from monitor.stream.monitor import ModelChoice
from monitor.stream.run import Run, RunSettings
from monitor.stream.warmup import warm_up

_BLOCK_SECONDS = 0.25  # of a recording that is paced or piped, as a microphone's


def prepare() -> None:
    if sys.platform == "win32" and sys.stdout.isatty():
        from rich.console import detect_legacy_windows

        detect_legacy_windows()  # now, since after the warm-up a console may claim escape sequences that it lacks
    with on_first_compile(lambda: say("Preparing (the first start compiles for some seconds)...")):
        warm_up()


def live(options: Namespace) -> None:
    from monitor.audio.microphone import Microphone

    model, profile = load_model(options.model), Profile(options.profile or DEFAULT_NAME)
    model.for_gauge()
    with native_errors_hidden(), ExitStack() as unhurried, stoppable():
        microphone = Microphone(options.device, watch_name=profile.path.exists)
        prepare()
        settings = _settings(options, duration_seconds=options.duration, learn=options.history)
        run = Run(microphone, model, settings, profile=profile)
        listeners = Listeners(run, options, unhurried)
        if options.profile and not profile.path.exists():
            run.tell(f"There is no profile '{profile.name}' yet. Profiles: {', '.join(Profile.names()) or 'none'}.")
        with microphone:
            _follow(run, listeners)


def replay(options: Namespace) -> None:
    _replay(options, load_model(options.model))


def demo(options: Namespace) -> None:
    """Its baseline is from other sentences of the same voice, and is held in memory."""
    from monitor.audio.recording import Recording, read_clip

    options.file, options.track, options.channel = str(ASSETS / "demo.opus"), None, None
    options.keep, options.at, model = False, None, load_model(options.model)
    adapted = AdaptedModel(model)
    if not options.profile:
        prepare()
        rested = read_clip(Recording(ASSETS / "demo-rested.opus"))
        adapted = adapt_to_speech(model, frames_for_model(rested, SPEECH_FRONT_END, reads_narrowband=True))
    _replay(options, adapted, f"demo: a synthetic voice{', with its own baseline' if adapted.calibrated else ''}")
    say("Next, try your own voice: run `sleepgauge` when you are rested, and press y.")


def _replay(options: Namespace, model: ModelChoice, name: str | None = None) -> None:
    from monitor.audio.paced import Paced
    from monitor.audio.recording import BULK_SECONDS, Recording

    piped = options.file == "-" or not Path(options.file).is_file()
    if options.file == "-" and sys.stdin.isatty():
        raise SleepgaugeError("Standard input is a terminal. Pipe audio in, as in: arecord | sleepgauge replay -")
    block_seconds = _BLOCK_SECONDS if piped else min(BULK_SECONDS, _BLOCK_SECONDS * max(1, options.speed / 2))
    recording = Recording(options.file, track=options.track, channel=options.channel, block_seconds=block_seconds)
    source = Paced(recording, options.speed, name)
    profile = Profile(options.profile).require() if options.profile else None
    if options.keep and not profile:
        raise SleepgaugeError("--keep needs to know whose recording it is. Name them with --profile.")
    start, known = _place_in_history(profile, options.at) if profile and options.keep else (options.at, [])
    settings = _settings(options, start=start, learn=options.keep, bulk=not piped and options.speed == math.inf)
    run, keeper = Run(source, model, settings, profile=profile), ReviewKeeper()
    if options.report:
        check_outputs([options.report], [options.file, model_path(options.model)])
        run.listeners.append(keeper)
    with ExitStack() as unhurried, suppress(KeyboardInterrupt), stoppable(), recording.opened():
        prepare()
        at_present = options.speed == 1 and not options.at
        _follow(run, Listeners(run, options, unhurried, keys=options.file != "-", at_present=at_present, known=known))
    for message in recording.messages:
        say(message)
    if options.report:
        from monitor.outputs.reports.page import write_report

        write_report(keeper.review(source.name), options.report)
        say(f"Wrote {options.report}.")


def _place_in_history(profile: Profile, at: datetime | None) -> tuple[datetime, list[Span]]:
    """When a recording began, and what the history has from then on. One with no time follows all that it has."""
    history = History(profile.name)
    history.catch_up(say)
    start = at or local(max(time.time(), history.end() or 0))
    return start, history.spans(start.timestamp() - QUARTER_SECONDS, math.inf)


def _settings(
    options: Namespace,
    *,
    learn: bool,
    duration_seconds: float | None = None,
    start: datetime | None = None,
    bulk: bool = False,
) -> RunSettings:
    alerts = AlertSettings(options.alert_threshold, options.alert_hysteresis, options.alert_seconds)
    return RunSettings(options.window, options.hop, alerts, duration_seconds, start, learn, options.any_voice, bulk)


def _follow(run: Run, listeners: Listeners) -> None:
    with suppress(KeyboardInterrupt, BrokenPipeError):
        run.run()
    say(listeners.trend.summary())
