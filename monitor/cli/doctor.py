"""The commands `devices` and `doctor`."""

from argparse import Namespace

from monitor.audio.devices import list_microphones
from monitor.cli.process import native_errors_hidden, say, stoppable
from monitor.outputs.text import printable


def devices(_: Namespace) -> None:
    with native_errors_hidden():
        found = list_microphones()
    for device in found:
        form = device.description or f"{device.channels} channels, {device.sample_rate} Hz"
        print(printable(f"{device.number:3}  {device.name}  ({form}{', default' if device.is_default else ''})"))


def doctor(options: Namespace) -> int:
    from monitor.stream.diagnosis import diagnose

    problems = 0
    with stoppable(), native_errors_hidden():
        for finding in diagnose(options.model, options.device, say):
            problems += not finding.fine
            print(f"{'ok     ' if finding.fine else 'PROBLEM'}  {finding.topic}: {printable(finding.text)}", flush=True)
    return min(problems, 1)
