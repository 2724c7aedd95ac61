"""The commands `report` and `forget`."""

import json
import shutil
import sys
from argparse import Namespace
from contextlib import ExitStack

from rich.console import Console

from monitor.cli.process import ask, say
from monitor.errors import SleepgaugeError
from monitor.outputs.reports.tables import history_rows
from monitor.outputs.reports.text import draw_report
from monitor.outputs.terminal import glyphs_for, print_lines
from monitor.outputs.text import write_csv, write_rows
from monitor.personal.names import DEFAULT_NAME
from monitor.personal.profile import Profile
from monitor.places import cache_folder
from monitor.shifts.review import as_json, habit, review
from monitor.storage.files import check_outputs
from monitor.storage.history import History
from monitor.storage.running import gauges


def report(options: Namespace) -> None:
    profile = Profile(options.profile)
    history, csv_is_output = History(profile.name), str(options.csv) == "-"
    if options.json and csv_is_output:
        raise SleepgaugeError("--json and --csv - would both write to standard output. Name a file for the CSV.")
    check_outputs([options.html, options.csv])
    history.catch_up(say)
    if profile.name != DEFAULT_NAME and not profile.path.exists() and history.is_empty():
        raise profile.unknown()
    covered = review(profile, options.date, options.days)
    if profile.damage:
        say(profile.damage)
    if csv_is_output:
        write_rows(sys.stdout, history_rows(history, covered))
    elif options.json:
        print(json.dumps({"shifts": [as_json(shift) for shift in covered.shifts]}))
    else:
        console = Console()
        print_lines(console, draw_report(covered, console.width, glyphs_for(console)))
    if options.csv and not csv_is_output:
        write_csv(options.csv, history_rows(history, covered), private=True)
        say(f"Wrote {options.csv}.")
    if options.html:
        from monitor.model.file import load_model  # these are slow to import
        from monitor.outputs.reports.page import write_report
        from monitor.personal.adapt import rated_readings

        rated = rated_readings(load_model(), profile) if profile.path.exists() else []
        write_report(covered, options.html, habit=habit(profile, covered), rated=rated)
        say(f"Wrote {options.html}.")


def forget(options: Namespace) -> None:
    if not (options.all or options.history or options.profile):
        raise SleepgaugeError("Say what to erase: --profile NAME, --history or --all.")
    profile = Profile(options.profile) if options.profile and not options.all else None
    if profile and not profile.path.exists():
        History(profile.name).store_waiting()
        if History(profile.name).is_empty():
            raise profile.unknown()
    names = Profile.names() if options.all else [profile.name] if profile else []
    things = [f"profile '{name}' with its readings" for name in names]
    things += (
        ["the history", "training's cache"]
        if options.all
        else ["the history", "what profiles have learnt from use"]
        if options.history
        else []
    )
    question = f"Erase {', '.join(things)}, for good? [y/N]"
    if not options.yes and sys.stdin.isatty() and ask(question).strip().lower() not in ("y", "yes"):
        raise SleepgaugeError("Nothing was erased.")
    gauges()  # erases the last reading of any that was killed
    with ExitStack() as steps:  # each is tried, in reverse order, even if another fails
        if options.all and cache_folder().exists():
            steps.callback(shutil.rmtree, cache_folder())
        if profile:
            steps.callback(History(profile.name).erase_profile)
            steps.callback(profile.erase)
        if options.history and not options.all:
            for each in Profile.stored():
                steps.callback(each.erase_days)
        if options.all or options.history:
            steps.callback(History.erase_all)
        if options.all:
            steps.callback(Profile.erase_all)
    say(f"Erased {', '.join(things)}.")
