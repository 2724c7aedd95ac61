"""The settings file: options that a user would otherwise repeat at each start."""

import argparse
import tomllib
from pathlib import Path
from typing import Any

from monitor.cli.options import SETTINGS
from monitor.errors import SleepgaugeError
from monitor.storage.text import read_text

_MAX_BYTES = 2**16


def read_settings(path: Path, live: argparse.ArgumentParser) -> dict[str, Any]:
    """By the names of the options, each checked as `live` checks that option."""
    try:
        table = tomllib.loads(read_text(path, "settings file", _MAX_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SleepgaugeError(f"{path} is not valid TOML: {error}. Write lines such as: device = 'Headset'") from None
    actions = {action.dest: action for action in live._actions}
    settings: dict[str, Any] = {}
    for key, value in table.items():
        name = key.strip().lower().replace("-", "_").replace(" ", "_")
        if name not in SETTINGS["live"]:
            raise SleepgaugeError(f"{path}: '{key}' is no setting. Choose from: {', '.join(SETTINGS['live'])}.")
        if name in settings:
            raise SleepgaugeError(f"{path} sets '{name}' twice. Remove one.")
        try:
            settings[name] = _checked(value, actions[name])
        except (argparse.ArgumentTypeError, ValueError) as error:
            raise SleepgaugeError(f"{path}: '{key}' cannot be {value!r}; {error}.") from None
    if settings.get("model", "starter") != "starter":
        settings["model"] = str(path.parent / Path(settings["model"]).expanduser())
    return settings


def _checked(value: object, action: argparse.Action) -> object:
    if isinstance(action, argparse.BooleanOptionalAction):
        if not isinstance(value, bool):
            raise ValueError("give true or false, without quotes")
        return value
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("give a number" if action.type else "give one text, in quotes")
    return action.type(str(value)) if callable(action.type) else str(value)
