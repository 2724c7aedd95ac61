"""Where files live."""

import os
from pathlib import Path

import platformdirs

ASSETS = Path(__file__).parent / "assets"


def data_folder() -> Path:
    """Profiles and history."""
    home = os.environ.get("SLEEPGAUGE_HOME")
    return Path(home).expanduser() if home else platformdirs.user_data_path("sleepgauge", appauthor=False)


def profiles_folder() -> Path:
    return data_folder() / "profiles"


def history_file() -> Path:
    return data_folder() / "history.db"


def waiting_history_folder() -> Path:
    """Readings that could not enter the history while another program held it."""
    return data_folder() / "history-waiting"


def running_folder() -> Path:
    """A file for each gauge, while it runs."""
    return data_folder() / "running"


def settings_file() -> Path:
    if os.environ.get("SLEEPGAUGE_HOME"):
        return data_folder() / "settings.toml"
    return platformdirs.user_config_path("sleepgauge", appauthor=False) / "settings.toml"


def cache_folder() -> Path:
    """What training can compute again."""
    if os.environ.get("SLEEPGAUGE_HOME"):
        return data_folder() / "training-cache"
    return platformdirs.user_cache_path("sleepgauge", appauthor=False) / "training"
