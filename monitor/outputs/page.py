"""Self-contained HTML pages: escaped text, tables and figures as inline SVG."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from monitor.outputs.text import printable
from monitor.storage.files import replacing

BLUE, RED, GREY = "#1f6fb2", "#c0392b", "#777777"
_CSS = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 62em; margin: 2em auto;
  padding: 0 1em }
svg { max-width: 100%; height: auto } div { overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: .25em .7em; border-bottom: 1px solid #ddd; text-align: right }
th:first-child, td:first-child, .cards tr > :last-child, tr > :nth-child(2):last-child { text-align: left }
.cards td:not(:last-child) { white-space: nowrap }
small { color: #777; display: block; white-space: nowrap } h1 { font-size: 1.6em; overflow-wrap: anywhere }
pre { white-space: pre-wrap; overflow-wrap: anywhere; font-size: 13px }
@media (max-width: 50em) {
  .cards tr:first-child { display: none } .cards tr { display: block; border-bottom: 1px solid #ddd; padding: .4em 0 }
  .cards td { display: inline-block; border: 0; padding: 0 1em 0 0; text-align: left }
  .cards td::before { content: attr(data-name) " "; color: #777 }
  .cards td:first-child { display: block; font-weight: bold } .cards td:first-child::before { content: none }
}
"""


@contextmanager
def figure(width: float = 9.0, height: float = 3.2) -> Iterator[Figure]:
    """A figure in the house style, in which `$` in a name is only a dollar sign."""
    style = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "svg.fonttype": "none"}
    with matplotlib.rc_context(style):  # type: ignore[arg-type, unused-ignore]
        yield Figure((width, height), layout="constrained")


class Page:
    def __init__(self, title: str) -> None:
        self._title = _text(title)
        self._parts = [f"<h1>{self._title}</h1>"]

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{_text(text)}</h2>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{_text(text)}</p>")

    def preformatted(self, lines: Sequence[str]) -> None:
        self._parts.append("<pre>" + "\n".join(map(_text, lines)) + "</pre>")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]], *, as_cards: bool = False) -> None:
        """A cell that is a pair shows its second part small. `as_cards`, a narrow screen shows each row as a block."""

        def cell(value: object) -> str:
            return f"{_text(value[0])}<small>{_text(value[1])}</small>" if isinstance(value, tuple) else _text(value)

        head = "".join(f"<th>{_text(name)}</th>" for name in header)
        starts = [f'<td data-name="{_text(name)}">' if as_cards else "<td>" for name in header]
        cells = (
            "".join(f"{start}{cell(value)}</td>" for start, value in zip(starts, row, strict=True)) for row in rows
        )
        body, start = "".join(f"<tr>{row}</tr>" for row in cells), '<table class="cards">' if as_cards else "<table>"
        self._parts.append(f"<div>{start}<tr>{head}</tr>{body}</table></div>")

    def add(self, drawing: Figure) -> None:
        """Call inside the `figure` block."""
        svg = io.StringIO()
        drawing.savefig(svg, format="svg", metadata={"Creator": None, "Date": None, "Format": None, "Type": None})
        self._parts.append("<svg" + svg.getvalue().partition("<svg")[2])

    def extend(self, other: Page) -> None:
        """Append all of another page but its title."""
        self._parts += other._parts[1:]

    def save(self, path: Path, *, private: bool = False) -> None:
        head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        head += f"<title>{self._title}</title><style>{_CSS}</style>"
        html = f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n' + "\n".join(self._parts)
        with replacing(path, 0o600 if private else 0o666) as scratch:
            scratch.write_text(html + "\n</body></html>\n", "utf-8")


def _text(value: object) -> str:
    return escape(printable(str(value)))
