"""Fits the gauge's instruments to a screen. What matters least goes first."""

from collections.abc import Sequence
from enum import IntEnum

from monitor.outputs import wording
from monitor.outputs.drawing import EVENTS_LEGEND, Glyphs, Line, wrap
from monitor.outputs.gauge import panels
from monitor.outputs.gauge.contents import GaugeContents, Prompt

_WIDEST = 100
_PROMPT_LINES = 4


class _Need(IntEnum):
    SPACE = 0
    DETAIL = 1
    CONTEXT = 2
    MEANING = 3
    BAR = 4
    CHART = 5
    NOTICE = 6
    STATUS = 7
    ALWAYS = 8


type _Part = tuple[_Need, Sequence[Line]]
_SPACE: _Part = (_Need.SPACE, [()])


def draw(contents: GaugeContents, width: int, height: int, glyphs: Glyphs) -> list[Line]:
    """At most `height` lines of at most `width` cells. The last has the keys."""
    width, prompt = min(width, _WIDEST), contents.prompt
    body = _list(contents, prompt, width) if prompt and prompt.items else _gauge(contents, width, height, glyphs)
    parts = [(_Need.ALWAYS, [panels.header(contents, width)]), *body]
    kept: set[int] = set()
    room = height - 1
    for at in sorted(range(len(parts)), key=lambda at: -parts[at][0]):
        need, lines = parts[at]
        if len(lines) <= room or need is _Need.ALWAYS:
            kept.add(at)
            room -= len(lines)
    shown = [line for at in sorted(kept) for line in parts[at][1]]
    return [*shown[: height - 1], panels.keys(prompt.keys if prompt else contents.keys, width)]


def _gauge(contents: GaugeContents, width: int, height: int, glyphs: Glyphs) -> list[_Part]:
    card, reading = contents.adapted.model.card, contents.trend.latest
    has_value = reading is not None and reading.value is not None
    changed = reading is not None and wording.changes(reading, contents.adapted)
    voice = tuple(wording.markers_heard(reading, contents.adapted))
    columns, events, times = panels.charts(contents, width, max(1, min(4, (height - 12) // 2)), glyphs)
    legend = ((EVENTS_LEGEND.rjust(width)[-width:], "dim"),)
    return [
        (_Need.ALWAYS, [panels.banner(width)]) if reading and reading.alert else (_Need.DETAIL, [()]),
        (_Need.ALWAYS, panels.headline(contents, width)),
        (_Need.BAR if has_value else _Need.CONTEXT, [panels.bar(reading, card.range, width, glyphs)]),
        (_Need.CONTEXT, [panels.axis(card.scale, card.range, width)]),
        (_Need.CHART, [*columns, events]),
        (_Need.CONTEXT, [times]),
        (_Need.DETAIL, [legend]),
        _SPACE,
        (_Need.STATUS, [panels.labelled("Voice", voice, width, "bold" if changed else "")]),
        *_status(contents, width),
        (_Need.CONTEXT if has_value else _Need.BAR, [panels.meters(contents, width, glyphs)]),
        _SPACE,
        *(_prompt(contents.prompt, width, glyphs) if contents.prompt else ()),
        *_notice(contents.notice, width, height),
        (_Need.MEANING, wrap(wording.meaning(contents.adapted), width, "dim")),
        (_Need.DETAIL, () if contents.prompt else wrap(contents.adapted.note, width, "dim")),
    ]


def _status(contents: GaugeContents, width: int) -> list[_Part]:
    return [
        (
            _Need.STATUS,
            [panels.labelled("Alerts", contents.alerts, width, "green" if contents.alerts_on else "yellow")],
        ),
        (_Need.STATUS, [panels.labelled("KSS", contents.kss, width)]),
    ]


def _notice(text: str, width: int, height: int) -> list[_Part]:
    """On a small screen, its first lines."""
    return [(_Need.NOTICE, wrap(text, width, "yellow")[: max(2, height // 4)])]


def _prompt(prompt: Prompt, width: int, glyphs: Glyphs) -> list[_Part]:
    lines = list(_text(prompt, width))
    if prompt.progress:
        done, total = prompt.progress
        lines.append((*panels.meter(done / total, min(40, width - 14), glyphs), (f"{done} of {total} s", "bold")))
    return [(_Need.ALWAYS, lines)]


def _list(contents: GaugeContents, prompt: Prompt, width: int) -> list[_Part]:
    items = [line for item in prompt.items for line in wrap(item, width)]
    return [
        _SPACE,
        (_Need.ALWAYS, _text(prompt, width, 1)),
        _SPACE,
        (_Need.ALWAYS, items),
        _SPACE,
        *_status(contents, width),
        _SPACE,
    ]


def _text(prompt: Prompt, width: int, most_lines: int = _PROMPT_LINES) -> Sequence[Line]:
    choices = [wrap(text, width, "bold cyan") for text in prompt.text]
    return next((lines for lines in choices if len(lines) <= most_lines), choices[-1])
