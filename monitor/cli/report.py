"""The commands `report` and `forget`."""

import shutil
import sys
from argparse import Namespace
from datetime import date

from rich.console import Console

from monitor.cli.process import say
from monitor.errors import SleepgaugeError
from monitor.outputs.history import History
from monitor.outputs.report_text import draw_report
from monitor.outputs.screen import glyphs_for, print_lines
from monitor.outputs.text import write_csv, write_rows
from monitor.outputs.timeline import from_history, history_rows, local
from monitor.personal.profile import DEFAULT_NAME, Profile
from monitor.places import cache_folder, check_output


def report(options: Namespace) -> None:
    profile = Profile(options.profile)
    history = History(profile.name)
    for path in filter(None, (options.html, options.csv)):
        check_output(path, history.path, profile.path)
    latest = history.latest_time()
    timeline = from_history(profile, options.date or (local(latest).date() if latest else date.today()), options.days)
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
    names = Profile.names() if options.all else [options.profile] if options.profile else []
    profiles = [Profile(name) for name in names]
    for profile in profiles:
        if not profile.path.exists() and not History(profile.name).latest_time():
            raise SleepgaugeError(
                f"There is no profile '{profile.name}'. Profiles: {', '.join(Profile.names()) or 'none'}."
            )
    things = [f"profile '{profile.name}' with its readings" for profile in profiles]
    things += ["the history"] * (options.all or options.history) + ["training's cache"] * options.all
    if not options.yes and sys.stdin.isatty():
        print(f"Erase {', '.join(things)}, for good? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise SleepgaugeError("Nothing was erased.")
    if options.all or options.history:
        History(DEFAULT_NAME).erase_all()
    for profile in profiles:
        profile.erase()
        History(profile.name).erase_profile()
    if options.all and cache_folder().exists():
        shutil.rmtree(cache_folder())
    say(f"Erased {', '.join(things)}.")
