"""Reading a recipe: a bundled one or a TOML file, with its base and any overrides."""

import difflib
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from monitor.errors import SleepgaugeError
from monitor.storage.text import read_text
from training.settings import Recipe

_BUNDLED = Path(__file__).parent / "recipes"
_MAX_RECIPE_BYTES = 64 * 1024
_KEYWORD_SETTINGS = ("base", "task", "scale", "method", "weighting", "kind", "scaler", "output", "by")  # in any case


def bundled_names() -> list[str]:
    return sorted(path.stem for path in _BUNDLED.glob("*.toml"))


def load_recipe(source: str | Path, overrides: Sequence[str] = ()) -> Recipe:
    """A bundled recipe by name, or a TOML file, with `KEY=VALUE` overrides. Raises `SleepgaugeError`."""
    settings = _read(str(source))
    for override in overrides:
        dotted, equals, text = override.partition("=")
        if not equals:
            raise SleepgaugeError(f"--set {override} has no value. Write KEY=VALUE, as in codebook.size=512.")
        value = _value(text.strip())
        for part in reversed(dotted.strip().split(".")):
            value = {part: value}
        settings = _merge(settings, value)
    _check_keys(settings, msgspec.to_builtins(Recipe()), source)
    try:
        return msgspec.convert(settings, Recipe, strict=False)
    except msgspec.ValidationError as error:
        cause = str(error).replace("$.", "")
        raise SleepgaugeError(f"Recipe {source}: {cause}. See docs/recipes.md for the settings.") from None


def _read(source: str) -> dict[str, Any]:
    if source in bundled_names():
        text = (_BUNDLED / f"{source}.toml").read_text("utf-8")
    elif Path(source).is_file():
        text = read_text(Path(source), "recipe", _MAX_RECIPE_BYTES)
    else:
        raise SleepgaugeError(f"No recipe {source}. Give a TOML file or one of: {', '.join(bundled_names())}.")
    try:
        settings = _merge({}, tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise SleepgaugeError(f"Recipe {source} is not valid TOML: {error}. Fix that line.") from None
    if not settings:
        raise SleepgaugeError(f'Recipe {source} is empty. Start it with a line such as: base = "live"')
    base = settings.pop("base", None)
    if base is not None and base not in bundled_names():
        raise SleepgaugeError(f"Recipe {source}: base must be one of: {', '.join(bundled_names())}.")
    return _merge(_read(base) if base else {}, {"name": Path(source).stem} | settings)


def _merge(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    merged = dict(old)
    for name, value in new.items():
        earlier = merged.get(name := name.lower())
        if isinstance(value, dict):
            value = _merge(earlier if isinstance(earlier, dict) else {}, value)
        elif isinstance(value, str) and name in _KEYWORD_SETTINGS:
            value = value.strip().lower()
        merged[name] = value
    return merged


def _value(text: str) -> Any:
    """A TOML value; a list may leave out its brackets, and a word its quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except ValueError, RecursionError:
        if "," in text or text.startswith("["):
            return [_value(item.strip()) for item in text.strip("[]").split(",")]
        return {"true": True, "false": False}.get(text.lower(), text)


def _check_keys(settings: dict[str, Any], known: dict[str, Any], source: object, prefix: str = "") -> None:
    for name, value in settings.items():
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            fix = f"Did you mean {prefix}{close[0]}?" if close else f"Choose from: {', '.join(known)}."
            raise SleepgaugeError(f"Recipe {source}: there is no setting {prefix}{name}. {fix}")
        if isinstance(value, dict) and isinstance(known[name], dict):
            _check_keys(value, known[name], source, f"{prefix}{name}.")
        elif isinstance(known[name], tuple) and not isinstance(value, list):
            settings[name] = [value]
