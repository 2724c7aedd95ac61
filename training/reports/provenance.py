"""What someone needs to repeat a report: the full recipe, and the versions of the software."""

import json
import platform
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import metadata
from typing import Any

from monitor.outputs.page import Page

_PACKAGES = (
    "sleepgauge",
    "opensmile",
    "numpy",
    "scipy",
    "numba",
    "scikit-learn",
    "av",
    "soxr",
    "torch",
    "transformers",
)


def add_provenance(page: Page, *recipes: Mapping[str, Any]) -> None:
    for recipe in filter(None, recipes):
        page.heading(f"The recipe {recipe.get('name', '')}, in full")
        page.preformatted(list(_lines(recipe)))
    versions = [f"Python {platform.python_version()} on {platform.system()}, {platform.machine()}"]
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{name} {metadata.version(name)}")
    page.heading("Versions")
    page.paragraph("; ".join(versions) + ".")


def _lines(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """TOML, so that they can be saved as a recipe."""
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _lines(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name} = {json.dumps(value, ensure_ascii=False)}"
