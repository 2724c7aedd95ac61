"""The commands `report` and `forget`."""

import json
import sys
from argparse import Namespace

from rich.console import Console

from monitor.cli.process import ask, say
from monitor.errors import SleepgaugeError
from monitor.outputs.reports.tables import history_rows
from monitor.outputs.reports.text import draw_report
from monitor.outputs.terminal import glyphs_for, print_lines
from monitor.outputs.text import write_csv, write_rows
from monitor.personal.erasure import Erasure
from monitor.personal.names import DEFAULT_NAME
from monitor.personal.profile import Profile
from monitor.shifts.review import as_json, habit, review
from monitor.storage.files import check_outputs
from monitor.storage.history import History

_YES = ("y", "yes")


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
    erasure = Erasure(profile, history=options.history, everything=options.all)
    things = erasure.describe()
    if not options.yes and sys.stdin.isatty() and ask(f"Erase {things}, for good? [y/N]").strip().lower() not in _YES:
        raise SleepgaugeError("Nothing was erased.")
    erasure.carry_out()
    say(f"Erased {things}.")
