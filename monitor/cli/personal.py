"""The commands `calibrate` and `checkin`."""

import random
import sys
from argparse import Namespace
from collections.abc import Iterator
from datetime import datetime, timedelta

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from monitor.admission.clips import AdmittedSpeech
from monitor.audio.microphone import Microphone
from monitor.audio.recording import Recording, read_clip
from monitor.audio.source import Gap, take
from monitor.cli.process import ask, fitted, native_errors_hidden, say, stoppable
from monitor.cli.streams import prepare
from monitor.errors import SleepgaugeError
from monitor.frontend.frames import Frames
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.model.file import STARTER, load_model, save_model
from monitor.model.scales import Scale
from monitor.outputs.terminal import cursor_shown_while_suspended
from monitor.outputs.text import printable
from monitor.outputs.wording import KSS_STEPS, QUESTIONS, RATING_QUESTION
from monitor.personal.adapt import adapt
from monitor.personal.enrol import enrol
from monitor.personal.names import DEFAULT_NAME
from monitor.personal.profile import RECORDING, Profile
from monitor.storage.files import check_outputs
from monitor.stream.reading import STATES
from monitor.stream.score import why_unread
from monitor.stream.take import CALIBRATION_SECONDS, CHECKIN_SECONDS
from monitor.units import FRAME_RATE, SAMPLE_RATE, Floats

_DEAD_SECONDS = 3
_CLOCK_SLACK = timedelta(minutes=5)


def calibrate(options: Namespace) -> None:
    profile = Profile(options.profile)
    profile.entries()  # a damaged profile is reported before anyone has talked
    _check_time(options)
    frames, microphone = _speech(options, CALIBRATION_SECONDS, "Do this when you are rested. ")
    model, when = load_model(), options.at or datetime.now().astimezone()
    enrol(model, profile, frames, microphone, when, replace=options.replace, force=options.force)
    print(fitted(f"Profile '{profile.name}': {adapt(model, profile, microphone).note}", sys.stdout))


def checkin(options: Namespace) -> None:
    profile = Profile(options.profile)
    entries = profile.entries()
    if (options.list or options.remove is not None) and profile.name != DEFAULT_NAME:
        profile.require()
    if options.list:
        for entry in entries:
            what = f"KSS {entry.kss}" if entry.kss else "calibration"
            where = printable(entry.microphone)
            print(f"{entry.id:4}  {entry.time:%Y-%m-%d %H:%M}  {what:11}  {entry.seconds:3.0f} s  {where}")
        if days := profile.days():
            say(f"It also keeps summaries of days of use ({len(days)}). `sleepgauge forget --history` erases those.")
        if profile.damage or not entries:
            say(profile.damage or f"Profile '{profile.name}' has no check-ins.")
    elif options.remove is not None:
        profile.remove(options.remove)
        print(fitted(f"Removed {options.remove}. {adapt(load_model(), profile).note}", sys.stdout))
    elif options.export:
        check_outputs([options.export], [profile.require().path, STARTER])
        rated = [entry for entry in entries if entry.kss]
        adapted = adapt(load_model(), profile, rated[-1].microphone if rated else None)
        if adapted.model.card.scale is not Scale.KSS:
            raise SleepgaugeError(
                f"'{profile.name}' has earned no personal model yet; keep checking in. {adapted.note}"
            )
        save_model(adapted.model, options.export, private=True)
        say(f"Wrote {options.export}. {adapted.note}")
    else:
        _check_time(options)
        model, when = load_model(), options.at or datetime.now().astimezone()
        rating = options.kss or _ask_rating()
        frames, microphone = _speech(options, CHECKIN_SECONDS)
        number = enrol(model, profile, frames, microphone, when, kss=rating, force=options.force)
        print(fitted(f"Saved check-in {number}, KSS {rating}. {adapt(model, profile, microphone).note}", sys.stdout))


def _check_time(options: Namespace) -> None:
    if options.at and options.at > datetime.now().astimezone() + _CLOCK_SLACK:
        raise SleepgaugeError(f"{options.at:%Y-%m-%d %H:%M} is in the future. Give the time of the recording.")


def _ask_rating() -> int:
    say(RATING_QUESTION)
    for step, text in enumerate(KSS_STEPS, 1):
        say(f"  {step}  {text}")
    while True:
        if not (answer := ask("Your rating, 1 to 9:")):
            raise SleepgaugeError("No rating was given. Type one, or use --kss N.")
        if answer.strip() in list("123456789"):
            return int(answer)


def _speech(options: Namespace, seconds: int, advice: str = "") -> tuple[Frames, str]:
    """The frames of speech in a file or from the microphone, and where they came from."""
    if options.file:
        recording = Recording(options.file, track=options.track, channel=options.channel)
        blocks, source = [read_clip(recording)], RECORDING
        for message in recording.messages:
            say(message)
    elif options.channel or options.track:
        raise SleepgaugeError("--channel and --track choose a part of a recording. Name one with --file.")
    else:
        with stoppable(), native_errors_hidden():
            microphone = Microphone(options.device)
            prepare()
            say(f"{advice}Talk freely for {seconds} s, as if to a friend; do not read aloud. For instance:")
            say(f"  {random.choice(QUESTIONS)}")
            blocks, source = [np.concatenate(list(_listen(microphone, seconds)))], microphone.name
    speech = AdmittedSpeech(blocks, SPEECH_FRONT_END, reads_narrowband=True)
    frames, is_recording = speech.whole(), source == RECORDING
    if speech.lack:
        raise SleepgaugeError(f"{why_unread(speech.lack, is_recording=is_recording)} Nothing was saved.")
    if speech.fault:
        cause = why_unread(speech.fault, is_recording=is_recording)
        say(f"Left out {speech.refused_frames / FRAME_RATE:.0f} s of the speech. {cause}")
    return frames, source


def _listen(microphone: Microphone, seconds: int) -> Iterator[Floats]:
    columns = TextColumn("Listening"), BarColumn(), TextColumn("{task.completed:.0f} of {task.total} s")
    dead_seconds = 0.0
    progress = Progress(*columns, console=Console(stderr=True), refresh_per_second=4)
    with microphone, progress, cursor_shown_while_suspended(progress.console):
        task = progress.add_task("", total=seconds)
        for block in take(microphone, seconds):
            length = block.seconds if isinstance(block, Gap) else len(block) / SAMPLE_RATE
            progress.advance(task, length)
            if not isinstance(block, Gap):
                yield block
            dead_seconds = dead_seconds + length if isinstance(block, Gap) or not block.any() else 0
            if dead_seconds == progress.tasks[0].completed >= _DEAD_SECONDS:  # since the very start
                raise SleepgaugeError(STATES[block.state if isinstance(block, Gap) else "no_signal"])
