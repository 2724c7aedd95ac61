"""The commands `live`, `replay` and `demo`."""

import os
import sys
from argparse import Namespace
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path

from monitor.audio.source import Source
from monitor.cli.process import native_errors_hidden, say, stoppable
from monitor.errors import SleepgaugeError
from monitor.jit import on_first_compile
from monitor.model.file import load_model, model_path
from monitor.model.model import Model
from monitor.outputs.alerts import Alerter
from monitor.outputs.lines import LinePrinter, json_line, plain_line
from monitor.outputs.recorder import Recorder
from monitor.outputs.trend import Trend
from monitor.personal.profile import DEFAULT_NAME, Profile
from monitor.places import ASSETS
from monitor.storage.files import check_outputs
from monitor.storage.history import History
from monitor.stream.alarm import AlertSettings
from monitor.stream.run import Listener, Run, RunSettings
from monitor.stream.warmup import warm_up

_BLOCK_SECONDS = 0.25  # of a recording that is paced or piped, as a microphone's


def prepare() -> None:
    with on_first_compile(lambda: say("Preparing (the first start compiles for some seconds)...")):
        warm_up()


def live(options: Namespace) -> None:
    from monitor.audio.microphone import Microphone

    model, profile = load_model(options.model), Profile(options.profile or DEFAULT_NAME)
    model.for_gauge()
    with native_errors_hidden(), ExitStack() as unhurried, stoppable():
        microphone = Microphone(options.device, watch_name=profile.path.exists())
        prepare()
        settings = _settings(options, duration_seconds=options.duration, learn=not options.no_history)
        run, trend = _new_run(microphone, model, profile, settings, options)
        _record(run, unhurried)
        with microphone:
            _follow(run, trend)


def replay(options: Namespace, name: str | None = None) -> None:
    from monitor.audio.paced import Paced
    from monitor.audio.recording import BULK_SECONDS, Recording

    piped = options.file == "-" or not Path(options.file).is_file()
    if options.file == "-" and sys.stdin.isatty():
        raise SleepgaugeError("Standard input is a terminal. Pipe audio in, as in: arecord | sleepgauge replay -")
    block_seconds = _BLOCK_SECONDS if piped else min(BULK_SECONDS, _BLOCK_SECONDS * max(1, options.speed / 2))
    recording = Recording(options.file, track=options.track, channel=options.channel, block_seconds=block_seconds)
    source, model = Paced(recording, options.speed, name), load_model(options.model)
    profile = Profile(options.profile).require() if options.profile else None
    if options.keep and not profile:
        raise SleepgaugeError("--keep needs to know whose recording it is. Name them with --profile.")
    start = options.at or (datetime.now().astimezone() if options.keep else None)
    settings = _settings(options, start=start, learn=options.keep)
    run, trend = _new_run(source, model, profile, settings, options, keys=options.file != "-")
    if options.report:
        from monitor.outputs.timeline import TimelineKeeper

        check_outputs([options.report], [options.file, model_path(options.model)])
        run.listeners.append(keeper := TimelineKeeper(source.name, options.hop))
    with ExitStack() as unhurried, suppress(KeyboardInterrupt), stoppable(), recording.opened():
        prepare()
        _record(run, unhurried)
        _follow(run, trend)
    for message in recording.messages:
        say(message)
    if options.report:
        from monitor.outputs.report_page import write_report

        write_report(keeper.timeline, options.report)
        say(f"Wrote {options.report}.")


def demo(options: Namespace) -> None:
    options.file, options.track, options.channel = str(ASSETS / "demo.opus"), None, None
    options.keep, options.at = False, None
    replay(options, "demo: a synthetic voice")


def _settings(
    options: Namespace, *, learn: bool, duration_seconds: float | None = None, start: datetime | None = None
) -> RunSettings:
    alerts = AlertSettings(options.alert_threshold, options.alert_hysteresis, options.alert_seconds)
    return RunSettings(options.window, options.hop, alerts, duration_seconds, start, learn, options.any_voice)


def _record(run: Run, endings: ExitStack) -> None:
    """A run that learns also keeps its readings."""
    if run.profile and run.settings.learn:
        run.listeners.append(endings.enter_context(Recorder(History(run.profile.name), run.tell)))


def _new_run(
    source: Source,
    model: Model,
    profile: Profile | None,
    settings: RunSettings,
    options: Namespace,
    *,
    keys: bool = True,
) -> tuple[Run, Trend]:
    trend = Trend()
    output: Listener = LinePrinter(sys.stdout, json_line if options.json else plain_line, say)
    if not options.json and sys.stdout.isatty() and os.environ.get("TERM") != "dumb":
        from monitor.outputs.display import Display  # rich is not needed for lines

        output = Display(trend, say, keys=keys)
    return Run(source, model, settings, profile=profile, listeners=[trend, output, Alerter(options.on_alert)]), trend


def _follow(run: Run, trend: Trend) -> None:
    with suppress(KeyboardInterrupt, BrokenPipeError):
        run.run()
    say(trend.summary())
