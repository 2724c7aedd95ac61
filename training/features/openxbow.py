"""openXBOW's numeric codebook file, for input columns of name, time, LLDs and deltas."""

from pathlib import Path

import numpy as np

from monitor.errors import SleepgaugeError
from monitor.features.bags.quantiser import Quantiser
from monitor.storage.files import replacing
from monitor.storage.text import read_text
from monitor.units import Floats

_MAX_BYTES = 64 * 2**20
_BOOK = "codebookNumeric"


def read_codebook(path: Path) -> tuple[Quantiser, str]:
    """The quantiser, and its weighting: "log" or "counts"."""
    lines = [line.strip() for line in read_text(path, "codebook", _MAX_BYTES).splitlines() if line.strip()]
    try:
        return _parse(lines[::-1])
    except (ValueError, IndexError) as error:
        raise SleepgaugeError(
            f"{path} is not an openXBOW codebook that sleepgauge reads ({error}). It takes numeric codebooks "
            "of one size, made with no options but -standardizeInput, -a and -log."
        ) from None


def _parse(lines: list[str]) -> tuple[Quantiser, str]:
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
    return Quantiser(mean, np.where(deviation > 0, deviation, 1), np.stack(books)[None], int(assignments)), weighting


def write_codebook(quantiser: Quantiser, weighting: str, path: Path, *, member: int = 0) -> None:
    def line(*values: object) -> str:
        return ";".join(map(str, values))

    lines = ["standardizeInput", line(0.0, 0.0, *quantiser.mean), line(1.0, 1.0, *quantiser.deviation)]
    lines += ["log"] * (weighting == "log")
    for book in quantiser.codebooks[member]:
        lines += [_BOOK, line(*book.shape, quantiser.assignments, 0.0, 0.0), *(line(*word) for word in book)]
    with replacing(path) as scratch:
        scratch.write_text("\n".join(lines) + "\n", "ascii")
