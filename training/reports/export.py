"""LLDs and bags as CSV that openXBOW reads, or ARFF that it and Weka read."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np

from monitor.frontend.smile import lld_names
from monitor.outputs.text import printable
from monitor.storage.files import replacing
from monitor.units import FRAME_RATE, Floats


def write_llds(path: Path, clips: Iterable[tuple[str, Floats]]) -> None:
    """A row for each frame: name, time, 65 LLDs and 65 deltas."""
    names = lld_names()
    with _table(path, ["frameTime", *names, *(f"{name}_de" for name in names)]) as (file, separator):
        for name, frames in clips:
            _rows(file, separator, name, np.column_stack([np.arange(len(frames)) / FRAME_RATE, frames]))


def write_bags(path: Path, clips: Iterable[tuple[str, Floats]], size: int) -> None:
    """A row for each clip: its name and its bag."""
    with _table(path, [f"word_{word}" for word in range(size)]) as (file, separator):
        for name, bag in clips:
            _rows(file, separator, name, bag[None])


@contextmanager
def _table(path: Path, columns: Sequence[str]) -> Iterator[tuple[TextIO, str]]:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        if path.suffix.lower() == ".arff":
            file.write("@relation sleepgauge\n\n@attribute name string\n")
            file.writelines(f"@attribute {column} numeric\n" for column in columns)
            file.write("\n@data\n")
            yield file, ","
        else:
            file.write(";".join(["name", *columns]) + "\n")
            yield file, ";"


def _rows(file: TextIO, separator: str, name: str, values: Floats) -> None:
    # openXBOW splits at every separator, quoted or not, so those are percent-encoded. The quotes that it
    # expects also keep a spreadsheet from running the name.
    safe = "".join(f"%{ord(char):02X}" if char in "%;,'\"\\" else char for char in printable(name))
    numbers = f"{separator}%.9g" * values.shape[1]
    file.writelines(f"'{safe}'{numbers % tuple(row)}\n" for row in values.tolist())
