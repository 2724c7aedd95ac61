"""The commands `live`, `replay` and `demo`."""

import os
import sys
from argparse import Namespace
from contextlib import ExitStack, suppress
from pathlib import Path

from monitor.audio.source import Source
from monitor.cli.process import native_errors_hidden, say, stoppable
from monitor.errors import SleepgaugeError
from monitor.jit import on_first_compile
from monitor.model.file import load_model, model_path
from monitor.model.model import Model
from monitor.outputs.alerts import Alerter
from monitor.outputs.lines import LinePrinter, json_line, plain_line
from monitor.outputs.trend import Trend
from monitor.personal.profile import DEFAULT_NAME, Profile
from monitor.places import ASSETS
from monitor.storage.files import check_outputs
from monitor.stream.alarm import AlertSettings
from monitor.stream.run import Listener, Run, RunSettings
from monitor.stream.warmup import warm_up

_BLOCK_SECONDS = 0.25  # of a recording that is paced or piped, as a microphone's


def prepare() -> None:
    with on_first_compile(lambda: say("Preparing (the first start compiles for some seconds)...")):
        warm_up()


def live(options: Namespace) -> None:
    from monitor.audio.microphone import Microphone
    from monitor.outputs.recorder import Recorder
    from monitor.storage.history import History

    model, profile = load_model(options.model), Profile(options.profile or DEFAULT_NAME)
    model.for_gauge()
    with native_errors_hidden(), ExitStack() as unhurried, stoppable():
        microphone = Microphone(options.device, watch_name=profile.path.exists())
        prepare()
        run, trend = _new_run(microphone, model, profile, options)
        if not options.no_history:
            run.listeners.append(unhurried.enter_context(Recorder(History(profile.name), run.tell)))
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
    run, trend = _new_run(source, model, profile, options, keys=options.file != "-")
    if options.report:
        from monitor.outputs.timeline import TimelineKeeper

        check_outputs([options.report], [options.file, model_path(options.model)])
        run.listeners.append(keeper := TimelineKeeper(source.name, options.hop))
    with suppress(KeyboardInterrupt), stoppable(), recording.opened():
        prepare()
        _follow(run, trend)
    for message in recording.messages:
        say(message)
    if options.report:
        from monitor.outputs.report_page import write_report

        write_report(keeper.timeline, options.report)
        say(f"Wrote {options.report}.")


def demo(options: Namespace) -> None:
    options.file, options.track, options.channel = str(ASSETS / "demo.opus"), None, None
    replay(options, "demo: a synthetic voice")


def _new_run(
    source: Source, model: Model, profile: Profile | None, options: Namespace, *, keys: bool = True
) -> tuple[Run, Trend]:
    alerts = AlertSettings(options.alert_threshold, options.alert_hysteresis, options.alert_seconds)
    settings = RunSettings(options.window, options.hop, alerts, getattr(options, "duration", None))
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
