"""Wraps and marks text that has several tones in one line."""

import re
from collections.abc import Iterable
from itertools import groupby

from rich.cells import chop_cells

from collab_tui.model.text import scrub
from collab_tui.views.lines import Line, Span, text_of, wrap

_TAB = "    "


def wrap_spans(spans: Iterable[Span], width: int) -> list[Line]:
    """Wrap at spaces. Unlike those of a `Line`, these spans may be unscrubbed, with line breaks."""
    paragraphs: list[Line] = [[]]
    for part in spans:
        first, *rest = scrub(part.text).replace("\t", _TAB).split("\n")
        paragraphs[-1].append(Span(first, part.tone))
        paragraphs += [[Span(text, part.tone)] for text in rest]
    return [line for paragraph in paragraphs for line in _wrapped(paragraph, width)]


def _wrapped(paragraph: Line, width: int) -> list[Line]:
    text, end, lines = text_of(paragraph), 0, []
    tones = [part.tone for part in paragraph for _ in part.text]
    for (piece,) in wrap(Span(text), width):
        start = text.find(piece.text, end)
        end = start + len(piece.text)
        lines.append(_with_tones(piece.text, tones[start:end]))
    return lines


def _with_tones(text: str, tones: list[str]) -> Line:
    """The line in which each character of the text has its tone."""
    line, start = [], 0
    for tone, run in groupby(tones):
        end = start + len(list(run))
        line.append(Span(text[start:end], tone))
        start = end
    return line


def verbatim(text: str, tone: str, width: int) -> list[Line]:
    """Text whose spaces matter. A long line is broken at the edge, and nothing is dropped."""
    return [
        [Span(piece, tone)]
        for line in scrub(text).expandtabs(len(_TAB)).rstrip("\n").split("\n")
        for piece in chop_cells(line, max(width, 2)) or [""]
    ]


def prefixed(lines: Iterable[Line], first: Span, rest: Span | None = None) -> list[Line]:
    """Put `first` before the first line, and `rest`, or else `first` again, before the others."""
    return [[rest if number and rest else first, *line] for number, line in enumerate(lines)]


def with_matches(line: Line, pattern: re.Pattern[str]) -> Line:
    """The line with each match in the tone `match`."""
    if not line:
        return line
    margin, *spans = line  # the first span carries the row's link
    text = text_of(spans)
    matches = list(pattern.finditer(text))
    if not matches:
        return line
    tones = [part.tone for part in spans for _ in part.text]
    for match in matches:
        tones[match.start() : match.end()] = ["match"] * len(match[0])
    return [margin, *_with_tones(text, tones)]
