"""Features as CSV that openXBOW reads, or ARFF that it and Weka read."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from monitor.outputs.text import printable
from monitor.storage.files import replacing
from monitor.units import Floats


def write_features(
    path: Path,
    columns: Sequence[str],
    names: Sequence[str],
    values: Iterable[Floats],
    facts: Mapping[str, Sequence[str | float]],
) -> None:
    """For each clip, its (rows, columns) `values`: after its name, and before its `facts`, such as its label."""
    is_arff = path.suffix.lower() == ".arff"
    known = {name: [_cell(fact) for fact in own] for name, own in facts.items()}
    separator = "," if is_arff else ";"
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        if is_arff:
            file.write("@relation sleepgauge\n\n@attribute name string\n")
            file.writelines(f"@attribute {column} numeric\n" for column in columns)
            file.writelines(f"@attribute {_quoted(name)} {_arff_type(cells)}\n" for name, cells in known.items())
            file.write("\n@data\n")
        else:
            file.write(";".join(["name", *columns, *(_encoded(name) for name in known)]) + "\n")
        numbers = f"{separator}%.9g" * len(columns)
        for at, (name, rows) in enumerate(zip(names, values, strict=True)):
            start, end = _quoted(name), "".join(separator + cells[at] for cells in known.values())
            file.writelines(f"{start}{numbers % tuple(row)}{end}\n" for row in rows.tolist())


def _cell(fact: str | float) -> str:
    if fact == "" or fact != fact:
        return "?"
    return _quoted(fact) if isinstance(fact, str) else f"{fact:.9g}"


def _arff_type(cells: Sequence[str]) -> str:
    levels = sorted({cell for cell in cells if cell.startswith("'")})
    return "{" + ",".join(levels) + "}" if levels else "numeric"


def _encoded(text: str) -> str:
    """openXBOW splits at every separator, quoted or not, so those are percent-encoded."""
    return "".join(f"%{ord(char):02X}" if char in "%;,'\"\\" else char for char in printable(text))


def _quoted(text: str) -> str:
    """The quotes that openXBOW expects also keep a spreadsheet from running the text."""
    return f"'{_encoded(text)}'"
