"""openXBOW's numeric codebook file, for input columns of name, time, LLDs and deltas.

Words mean nothing without the front end that made their frames. The file has a mean and a deviation even for the
column of names, which openXBOW never uses, so ours records the front end there.
"""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from monitor.errors import SleepgaugeError
from monitor.features.bags.quantiser import Quantiser
from monitor.frontend.settings import FrontEndSettings
from monitor.storage.files import replacing
from monitor.storage.text import read_text
from monitor.units import Floats
from training.features.frames import FrameRecipe

_MAX_BYTES = 64 * 2**20
_BOOK = "codebookNumeric"
_MARK = 77_000  # and a bit each for the feature set, the level, the gate and narrowband
_SETS = ("ComParE_2016", "IS13_ComParE")


@dataclass(frozen=True)
class Words:
    """`weighting` is "log", "counts" or, in a model, "frames"."""

    quantiser: Quantiser
    weighting: str
    frames: FrameRecipe


def read_codebook(path: Path) -> Words:
    """One that openXBOW made is for plain ComParE 2016 frames."""
    lines = [line.strip() for line in read_text(path, "codebook", _MAX_BYTES).splitlines() if line.strip()]
    try:
        return _parse(lines[::-1])
    except (ValueError, IndexError) as error:
        raise SleepgaugeError(
            f"{path} is not an openXBOW codebook that sleepgauge reads ({error}). It takes numeric codebooks "
            "of one size, made with no options but -standardizeInput, -a and -log."
        ) from None


def _parse(lines: list[str]) -> Words:
    def numbers() -> Floats:
        return np.array(lines.pop().rstrip(";").split(";"), np.float32)

    scaler, weighting, books, shapes = None, "counts", [], set()
    while lines:
        keyword = lines.pop()
        if keyword == "standardizeInput":
            scaler = np.stack([numbers(), numbers()])
        elif keyword == "log":
            weighting = "log"
        elif keyword == _BOOK:
            size, dims, assignments, *options = numbers()
            if any(options) or not 1 <= assignments <= size:
                raise ValueError("it uses Gaussian encoding or off-codebook words")
            shapes.add((int(size), int(dims), int(assignments)))
            books.append(np.stack([numbers() for _ in range(int(size))]).reshape(int(size), int(dims)))
        else:
            raise ValueError(f"it has the section '{keyword[:30]}'")
    if len(shapes) != 1:
        raise ValueError("it has no codebook, or codebooks of different shapes")
    _, dims, assignments = shapes.pop()
    columns = len(books) * int(dims)
    if scaler is None:
        scaler = np.stack([np.zeros(columns, np.float32), np.ones(columns, np.float32)])
    if scaler.shape[1] < columns or not (np.isfinite(scaler).all() and np.isfinite(books).all()):
        raise ValueError("its numbers are incomplete")
    mean, deviation = scaler[:, -columns:]
    quantiser = Quantiser(mean, np.where(deviation > 0, deviation, 1), np.stack(books)[None], int(assignments))
    is_ours = scaler.shape[1] == columns + 2 and _MARK <= scaler[0, 0] < _MARK + 16
    return Words(
        quantiser, weighting, _frames_of(*map(int, scaler[:, 0])) if is_ours else FrameRecipe(FrontEndSettings())
    )


def _frames_of(code: int, sample_rate: int) -> FrameRecipe:
    is_2013, level, gate, narrowband = (bool((code - _MARK) >> bit & 1) for bit in range(4))
    settings = {"feature_set": _SETS[is_2013], "level": level, "gate": gate, "sample_rate": sample_rate}
    return FrameRecipe(msgspec.convert(settings, FrontEndSettings), narrowband)


def write_codebook(words: Words, path: Path) -> None:
    """Of the first member."""

    def line(*values: object) -> str:
        return ";".join(map(str, values))

    quantiser, front_end = words.quantiser, words.frames.front_end
    flags = _SETS.index(front_end.feature_set), front_end.level, front_end.gate, words.frames.reads_narrowband
    code, rate = float(_MARK + sum(flag << bit for bit, flag in enumerate(flags))), float(front_end.sample_rate)
    lines = ["standardizeInput", line(code, 0.0, *quantiser.mean), line(rate, 1.0, *quantiser.deviation)]
    lines += ["log"] if words.weighting == "log" else []
    for book in quantiser.codebooks[0]:
        lines += [_BOOK, line(*book.shape, quantiser.assignments, 0.0, 0.0), *(line(*word) for word in book)]
    with replacing(path) as scratch:
        scratch.write_text("\n".join(lines) + "\n", "ascii")
