"""Runs the demo in tmux and saves its screen for the README: python tools/make_picture.py docs/gauge.svg"""

import io
import subprocess
import sys
import time

from rich.console import Console
from rich.text import Text

TMUX = ["tmux", "-u", "-L", "sleepgauge-picture"]

subprocess.run([*TMUX, "new", "-d", "-x", "80", "-y", "24", f"{sys.executable} -m monitor demo --speed 2"], check=True)
screen = ""
while "0:46" not in screen:
    time.sleep(0.1)
    screen = subprocess.check_output([*TMUX, "capture-pane", "-p", "-e"], text=True)
subprocess.run([*TMUX, "kill-server"], check=True)
console = Console(record=True, width=80, file=io.StringIO())
console.print(Text.from_ansi(screen.rstrip()))
# Rich's template links to web fonts; without them the picture stands alone.
svg = console.export_svg(title="sleepgauge demo")
with open(sys.argv[1], "w", encoding="utf-8") as file:
    file.write(svg[: svg.index("@font-face")] + svg[svg.index(".terminal-") :].replace("Fira Code", "DejaVu Sans Mono"))
