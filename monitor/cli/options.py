"""The monitor's commands and their options. Other packages add theirs through an entry point."""

import argparse
import glob
import math
import os
from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import Any, NoReturn

COMMANDS = (
    "live",
    "replay",
    "demo",
    "status",
    "score",
    "devices",
    "doctor",
    "calibrate",
    "checkin",
    "report",
    "forget",
)
_SWITCH = argparse.BooleanOptionalAction  # so that the command line can undo a setting
EACH = "each"  # as a channel

_LIVE_SETTINGS = ("model", "window", "hop", "history", "suggestions", "any_voice", "on_alert")
# What each command takes from the settings file. A recording may be of anyone, so `replay` and `score` take nothing.
SETTINGS = {
    "live": (
        "device",
        "profile",
        *_LIVE_SETTINGS,
        "alert_threshold",
        "alert_hysteresis",
        "alert_seconds",
        "alert_repeat",
    ),
    "calibrate": ("device", "profile"),
    "checkin": ("device", "profile"),
    "report": ("profile",),
    "doctor": ("device", "model"),
}

type Adder = Callable[[str, str, str], argparse.ArgumentParser]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        from monitor.cli.process import say

        say(f"{self.prog}: {message}. See: {self.prog} --help")
        self.exit(2)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("sleepgauge", version("sleepgauge"))
        parser.exit()


class Wildcards(argparse.Action):
    """File names in which `*` and `?` are expanded, since the shells of Windows leave that to the program."""

    def __call__(self, _: argparse.ArgumentParser, options: argparse.Namespace, names: Any, *__: Any) -> None:
        def expand(name: str) -> list[str]:
            return [name] if os.path.exists(name) else sorted(glob.glob(name.replace("[", "[[]"))) or [name]

        setattr(options, self.dest, [found for name in names for found in expand(name)])


def ranged(kind: type, low: float, high: float) -> Callable[[str], Any]:
    """An option type for a number within limits."""

    def parse(text: str) -> Any:
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"give a {'whole ' if kind is int else ''}number from {low:g} to {high:g}")

    return parse


def _speed(text: str) -> float:
    return math.inf if text.lower() == "max" else float(ranged(float, 0.01, 1e6)(text))


def _moment(text: str) -> datetime:
    try:
        if len(text) <= len("2027-01-31"):
            raise ValueError
        if not 1971 <= (moment := datetime.fromisoformat(text)).year <= 3000:
            raise ValueError
        return moment if moment.tzinfo else moment.astimezone()
    except ValueError, OverflowError, OSError:
        raise argparse.ArgumentTypeError("give a date and time such as 2027-01-31T22:30") from None


def _day(text: str) -> date:
    try:
        if 2000 <= (day := date.fromisoformat(text)).year <= 3000:
            return day
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("give a date such as 2027-01-31")


def build_parser(*, with_plugins: bool) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="sleepgauge", description="Hear sleepiness in a voice. With no command: live.", suggest_on_error=True
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def add(name: str, handler: str, purpose: str) -> argparse.ArgumentParser:
        command = commands.add_parser(
            name, help=purpose, description=purpose, allow_abbrev=False, suggest_on_error=True
        )
        command.set_defaults(handler=handler, parser=command)
        if name in SETTINGS:
            command.add_argument("--settings", type=Path, metavar="FILE", help="a TOML file (default: settings.toml)")
        return command

    _add_streams(add)
    _add_tools(add)
    _add_personal(add)
    if with_plugins:
        from importlib.metadata import distribution

        for entry in distribution("sleepgauge").entry_points.select(group="sleepgauge.commands"):
            entry.load()(add)
    return parser


def _model(command: argparse.ArgumentParser) -> None:
    command.add_argument("--model", metavar="FILE", help="a model file (default: the bundled starter)")


def _device(command: argparse.ArgumentParser) -> None:
    command.add_argument("--device", metavar="NAME", help="a microphone, by name or number (see: devices)")


def _channel(text: str) -> int | str:
    return EACH if text.lower() == EACH else int(ranged(int, 1, 64)(text))


def _part_of_file(command: argparse.ArgumentParser, *, each: bool = False) -> None:
    command.add_argument(
        "--channel",
        type=_channel if each else ranged(int, 1, 64),
        metavar=f"N|{EACH}" if each else "N",
        help="read one channel, counted from 1 (default: their mean)",
    )
    command.add_argument(
        "--track", type=ranged(int, 1, 999), metavar="N", help="an audio track, counted from 1 (default: the file's)"
    )


def _profile(command: argparse.ArgumentParser, default: str | None = "default") -> None:
    command.add_argument("--profile", metavar="NAME", default=default, help="whose baseline and check-ins")


def _add_streams(add: Adder) -> None:
    live = add("live", "monitor.cli.streams:live", "show the gauge on a microphone")
    _device(live)
    live.add_argument("--duration", type=ranged(float, 0.01, 1e9), metavar="S", help="stop after S seconds")
    live.add_argument("--history", action=_SWITCH, default=True, help="keep readings, and learn from each day")
    live.add_argument("--suggestions", action=_SWITCH, default=True, help="say when a check-in would teach most")
    replay = add("replay", "monitor.cli.streams:replay", "show the gauge on a recording")
    replay.add_argument("file", metavar="FILE", help="any file that holds audio; - is standard input")
    _part_of_file(replay)
    replay.add_argument("--keep", action="store_true", help="as live would: keep the readings, and let --profile learn")
    replay.add_argument("--at", type=_moment, metavar="TIME", help="when the recording began (with --keep: now)")
    demo = add("demo", "monitor.cli.streams:demo", "replay a bundled synthetic voice; needs no microphone")
    for command in (replay, demo):
        command.add_argument("--speed", type=_speed, default=1.0, metavar="X|max", help="default: 1, real time")
        command.add_argument("--report", type=Path, metavar="FILE", help="also write an HTML page")
    for command in (live, replay, demo):
        _model(command)
        _profile(command, None)
        option = command.add_argument
        option(
            "--window",
            type=ranged(float, 3, 300),
            default=20.0,
            metavar="S",
            help="seconds of speech to read (default: 20)",
        )
        option(
            "--hop",
            type=ranged(float, 0.01, 3600),
            default=0.5,
            metavar="S",
            help="seconds between readings (default: 0.5)",
        )
        option("--json", action="store_true", help="print one JSON line for each reading")
        option("--on-alert", metavar="COMMAND", help="run this in a shell when an alert starts")
        option("--alert-threshold", type=float, metavar="X", help="default: follows the baseline; 7 on KSS")
        option("--alert-hysteresis", type=ranged(float, 0, 1e9), metavar="X", help="end an alert this far under it")
        seconds = ranged(float, 0, 86_400)
        option("--alert-seconds", type=seconds, metavar="S", help="of high speech (default: fewer, the higher it is)")
        option(
            "--alert-repeat",
            type=seconds,
            default=120.0,
            metavar="S",
            help="until acknowledged (default: 120; 0: never)",
        )
        option("--any-voice", action=_SWITCH, default=False, help="turn the profile's speaker filter off")
    status = add("status", "monitor.cli.status:status", "print the running gauge's reading, for a status bar")
    status.add_argument("--json", action="store_true", help="print it as JSON, as waybar reads it")
    status.add_argument("--profile", metavar="NAME", help="of this profile's gauge (default: any)")


def _add_tools(add: Adder) -> None:
    score = add("score", "monitor.cli.score:score", "print one value for each file, as CSV")
    score.add_argument("files", nargs="+", action=Wildcards, metavar="FILE")
    _model(score)
    _part_of_file(score, each=True)
    _profile(score, None)
    score.add_argument("--markers", action="store_true", help="add pitch, pitch spread, speaking rate and pauses")
    add("devices", "monitor.cli.doctor:devices", "list the microphones")
    doctor = add("doctor", "monitor.cli.doctor:doctor", "check the model, PortAudio and the microphone")
    _device(doctor)
    _model(doctor)


def _add_personal(add: Adder) -> None:
    calibrate = add("calibrate", "monitor.cli.personal:calibrate", "learn how you sound when rested")
    calibrate.add_argument("--replace", action="store_true", help="start afresh; the default pools calibrations")
    checkin = add("checkin", "monitor.cli.personal:checkin", "rate your sleepiness and speak, to earn a KSS gauge")
    checkin.add_argument("--kss", type=ranged(int, 1, 9), metavar="N", help="your rating, 1 to 9")
    instead = checkin.add_mutually_exclusive_group()
    instead.add_argument("--list", action="store_true", help="list check-ins and calibrations")
    instead.add_argument("--remove", type=int, metavar="ID", help="erase one of them")
    instead.add_argument("--export", type=Path, metavar="FILE", help="write the personal model as a model file")
    for command in (calibrate, checkin):
        command.add_argument("--file", metavar="FILE", help="use a recording instead of the microphone")
        command.add_argument("--at", type=_moment, metavar="TIME", help="when --file was recorded (default: now)")
        command.add_argument("--force", action="store_true", help="save it even if it does not sound like you")
        _part_of_file(command)
        _device(command)
        _profile(command)
    report = add("report", "monitor.cli.report:report", "review the latest shift, or those of several days")
    report.add_argument("--date", type=_day, metavar="DATE", help="the shifts that began on that day")
    report.add_argument(
        "--days", type=ranged(int, 1, 3660), metavar="N", help="those of N days, up to --date or the latest"
    )
    report.add_argument("--json", action="store_true", help="print the shifts as JSON")
    report.add_argument("--html", type=Path, metavar="FILE", help="write a self-contained page")
    report.add_argument("--csv", type=Path, metavar="FILE", help="export the readings; - is standard output")
    _profile(report)
    forget = add("forget", "monitor.cli.report:forget", "erase a profile, the history, or everything")
    forget.add_argument("--profile", metavar="NAME", help="this profile and its readings")
    forget.add_argument("--history", action="store_true", help="every reading, and what was learnt from use")
    forget.add_argument("--all", action="store_true", help="all profiles, the history and training's cache")
    forget.add_argument("--yes", "-y", action="store_true", help="do not ask")
