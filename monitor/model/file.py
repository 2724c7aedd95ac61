"""Reading and writing model files. The format is described in docs/storage.md."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from monitor.errors import SleepgaugeError
from monitor.features.kinds import KINDS
from monitor.frontend.settings import REVISION
from monitor.model.model import Card, Model, System
from monitor.places import ASSETS
from monitor.storage.archive import MAX_BYTES, damaged, read_archive, within, write_archive
from monitor.units import Arrays

FORMAT = "sleepgauge-model"
VERSION = 2
STARTER = ASSETS / "starter.model"


class _Stamp(Struct):
    format: str
    version: int


class _Header(_Stamp):
    card: Card
    systems: tuple[Any, ...]  # the settings of each one's features
    front_end_revision: int = 1  # version 1 does not state it


def save_model(model: Model, path: Path, *, private: bool = False) -> None:
    arrays: Arrays = {}
    for index, system in enumerate(model.systems):
        own = system.features.arrays | {"weights": system.weights, "bias": system.bias}
        arrays |= {f"{index}/{name}": array for name, array in own.items()}
    if sum(array.nbytes for array in arrays.values()) > MAX_BYTES:
        raise SleepgaugeError(f"The model would pass {MAX_BYTES >> 20} MB. Use fewer or smaller codebooks.")
    settings = tuple(system.features.settings for system in model.systems)
    header = _Header(FORMAT, VERSION, model.card, settings, REVISION)
    write_archive(path, msgspec.json.encode(header), arrays, mode=0o600 if private else 0o666)


def model_path(name: str | Path | None) -> Path:
    """The file that a user means."""
    return STARTER if name is None or (name == "starter" and not Path(name).is_file()) else Path(name)


def load_model(path: str | Path | None = None) -> Model:
    """The model in a file; without one, the bundled starter. Raises `SleepgaugeError` for a bad file."""
    path = model_path(path)
    text, arrays = read_archive(path, "model file")
    try:
        stamp = msgspec.json.decode(text, type=_Stamp)
        if stamp.format != FORMAT:
            raise ValueError("it is another kind of archive")
        if stamp.version > VERSION:
            raise SleepgaugeError(
                f"{path} has format version {stamp.version}, newer than this sleepgauge reads ({VERSION}). "
                "Upgrade sleepgauge."
            )
        header = msgspec.json.decode(text, type=_Header)
        if header.front_end_revision > REVISION:
            raise SleepgaugeError(f"{path} was trained with the front end of a newer sleepgauge. Upgrade sleepgauge.")
        if not all(array.dtype.kind == "f" and np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("it holds values that are not finite numbers")
        if not header.systems or not header.card.range[0] < header.card.range[1]:
            raise ValueError("its header is incomplete")
        outputs = len(header.card.classes) if header.card.task == "classification" else 1
        systems = (_system(settings, within(arrays, i), outputs) for i, settings in enumerate(header.systems))
        return Model(header.card, tuple(systems))
    except (msgspec.MsgspecError, ValueError, TypeError, KeyError, IndexError, RecursionError) as error:
        raise damaged(path, "model file", error) from None


def _system(settings: Any, arrays: Arrays, outputs: int) -> System:
    kind = {kind.Settings.__struct_config__.tag: kind for kind in KINDS.values()}.get(settings["kind"])
    if kind is None:
        raise ValueError(f"this sleepgauge knows no features of the kind '{settings['kind']}'")
    features = kind.restore(msgspec.convert(settings, kind.Settings), arrays)
    if arrays["weights"].shape != (features.size, outputs) or arrays["bias"].shape != (outputs,):
        raise ValueError("its weights do not match its features")
    return System(features, arrays["weights"], arrays["bias"])
