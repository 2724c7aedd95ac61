"""The commands `report` and `forget`."""

import shutil
import sys
from argparse import Namespace
from contextlib import ExitStack
from datetime import date

from rich.console import Console

from monitor.cli.process import say
from monitor.errors import SleepgaugeError
from monitor.outputs.report_text import draw_report
from monitor.outputs.screen import glyphs_for, print_lines
from monitor.outputs.text import printable, write_csv, write_rows
from monitor.outputs.timeline import from_history, history_rows, local
from monitor.personal.profile import Profile
from monitor.places import cache_folder
from monitor.storage.files import check_outputs
from monitor.storage.history import History


def report(options: Namespace) -> None:
    profile = Profile(options.profile)
    history = History(profile.name)
    check_outputs([options.html, options.csv])
    waiting = history.catch_up()
    latest = history.latest_time()
    timeline = from_history(profile, options.date or (local(latest).date() if latest else date.today()), options.days)
    for message in filter(None, (waiting, profile.damage)):
        say(message)
    if str(options.csv) == "-":
        write_rows(sys.stdout, history_rows(profile, timeline))
    else:
        console = Console()
        print_lines(console, draw_report(timeline, console.width, glyphs_for(console)))
        if options.csv:
            write_csv(options.csv, history_rows(profile, timeline), private=True)
            say(f"Wrote {options.csv}.")
    if options.html:
        from monitor.outputs.report_page import write_report  # matplotlib is slow to import

        write_report(timeline, options.html)
        say(f"Wrote {options.html}.")


def forget(options: Namespace) -> None:
    if not (options.all or options.history or options.profile):
        raise SleepgaugeError("Say what to erase: --profile NAME, --history or --all.")
    profile = Profile(options.profile) if options.profile and not options.all else None
    if profile and not profile.path.exists():
        History(profile.name).catch_up()
        if not History(profile.name).latest_time():
            raise SleepgaugeError(
                f"There is no profile '{profile.name}'. Profiles: {', '.join(Profile.names()) or 'none'}."
            )
    names = Profile.names() if options.all else [profile.name] if profile else []
    things = [f"profile '{name}' with its readings" for name in names]
    things += (
        ["the history", "training's cache"]
        if options.all
        else ["the history", "what profiles have learnt from use"]
        if options.history
        else []
    )
    if not options.yes and sys.stdin.isatty():
        print(printable(f"Erase {', '.join(things)}, for good? [y/N] "), end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise SleepgaugeError("Nothing was erased.")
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
