"""The commands `live`, `replay` and `demo`."""

import sys
import time
from argparse import Namespace
from contextlib import ExitStack, suppress
from pathlib import Path

from monitor.cli.process import native_errors_hidden, say, stoppable
from monitor.cli.session import Session
from monitor.errors import SleepgaugeError
from monitor.jit import on_first_compile
from monitor.model.file import load_model, model_path
from monitor.personal.adapt import adapt
from monitor.personal.profile import DEFAULT_NAME, Profile
from monitor.personal.view import View
from monitor.places import ASSETS
from monitor.storage.files import check_outputs
from monitor.stream.reading import Reading
from monitor.stream.warmup import warm_up
from monitor.units import SAMPLE_RATE

_BLOCK_SECONDS = 0.25  # of a recording that is paced or piped, as a microphone's


def prepare() -> None:
    with on_first_compile(lambda: say("Preparing (the first start compiles for some seconds)...")):
        warm_up()


def live(options: Namespace) -> None:
    from monitor.audio.microphone import Microphone
    from monitor.storage.history import History
    from monitor.storage.recorder import Recorder

    model, profile = load_model(options.model), Profile(options.profile or DEFAULT_NAME)
    model.for_gauge()
    with stoppable(), native_errors_hidden(), ExitStack() as stack:
        microphone = Microphone(options.device, watch_name=profile.path.exists())
        identity = microphone.name
        prepare()
        session = Session(adapt(model, profile, identity), options)

        def follow_microphone(_: Reading) -> None:
            nonlocal identity
            if microphone.name != identity:
                identity = microphone.name
                session.monitor.switch_view(adapt(model, profile, identity))
                session.tell(f"The microphone is now {identity}. {session.monitor.view.note}")

        def record(reading: Reading) -> None:
            moment = time.time() - microphone.delay_seconds - (session.samples / SAMPLE_RATE - reading.time)
            recorder.add(reading, moment, calibrated=session.monitor.view.calibrated)

        if not options.no_history:
            recorder = stack.enter_context(Recorder(History(profile.name), session.tell))
            session.listeners.append(record)
        session.listeners.append(follow_microphone)
        session.run(stack.enter_context(microphone), seconds=options.duration)


def replay(options: Namespace, name: str | None = None) -> None:
    from monitor.audio.paced import Paced
    from monitor.audio.recording import BULK_SECONDS, Recording

    piped = options.file == "-" or not Path(options.file).is_file()
    if options.file == "-" and sys.stdin.isatty():
        raise SleepgaugeError("Standard input is a terminal. Pipe audio in, as in: arecord | sleepgauge replay -")
    block_seconds = _BLOCK_SECONDS if piped else min(BULK_SECONDS, _BLOCK_SECONDS * max(1, options.speed / 2))
    recording = Recording(options.file, track=options.track, channel=options.channel, block_seconds=block_seconds)
    model = load_model(options.model)
    view = adapt(model, Profile(options.profile).require()) if options.profile else View(model)
    session = Session(view, options, keys=options.file != "-")
    if options.report:
        from monitor.outputs import timeline

        check_outputs([options.report], [options.file, model_path(options.model)])
        shown = timeline.Timeline(name or recording.name, 0, options.hop, options.hop, on_clock=False)
        session.listeners.append(lambda reading: timeline.extend(shown, reading, calibrated=view.calibrated))
    with suppress(KeyboardInterrupt), stoppable(), recording.opened():
        prepare()
        session.run(Paced(recording, options.speed, name))
    for message in recording.messages:
        say(message)
    if options.report:
        from monitor.outputs.report_page import write_report

        write_report(shown, options.report)
        say(f"Wrote {options.report}.")


def demo(options: Namespace) -> None:
    options.file, options.track, options.channel = str(ASSETS / "demo.opus"), None, None
    replay(options, "demo: a synthetic voice")
