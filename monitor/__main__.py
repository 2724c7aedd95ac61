"""`python -m monitor` is `sleepgauge`."""

from monitor.cli.main import run

run()
