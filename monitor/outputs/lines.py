"""Readings as lines, for pipes and logs."""

import json

from monitor.outputs.wording import describe
from monitor.stream.reading import Reading


def json_line(reading: Reading) -> str:
    return json.dumps(vars(reading))


def plain_line(reading: Reading) -> str:
    return f"{reading.time:8.2f} s  {describe(reading)}{'  ALERT' * reading.alert}"
