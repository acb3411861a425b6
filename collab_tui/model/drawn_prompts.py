"""Recognises an agent's question by how it is drawn, which is sooner than any file tells of it."""

import re
from collections.abc import Sequence

_CHOSEN_OPTION = re.compile(r"[ │]*[❯›] \d+\. ")
_FIRST_OPTION = re.compile(r"[ │]*[❯›]? ?1\. ")
_TEXT_BOX = re.compile(r"[❯›](\s|$)")
_RULE = re.compile(r"[╭┌]?─{8}")
_TRANSCRIPT_ITEM = re.compile(r"[•●⏺■✔❯›]")
_PASSING = re.compile(r"\b\d+(\.\d+)?[hms]\b|[^\w!-~]")
"""What changes while a question stays the same: clocks, spinners and blinking marks."""
_LONGEST_QUESTION = 30
_LINES_ABOVE_CURSOR = 6


def question_of_menu(rows: Sequence[str]) -> str | None:
    """The text that introduces the numbered menu that is open, or None if none is.

    It stays the same while the choice moves, and while text is typed into an option.
    """
    for y in reversed(range(len(rows))):
        if y and _TEXT_BOX.match(rows[y]) and _RULE.match(rows[y - 1]):
            return None  # a numbered list in this box, or above it, is only somebody's message
        if _CHOSEN_OPTION.match(rows[y]):
            first = next((top for top in range(y, -1, -1) if _FIRST_OPTION.match(rows[top])), y)
            return _text_above(rows, first, _LONGEST_QUESTION)
    return None


def question_at_cursor(rows: Sequence[str], cursor_y: int) -> str:
    """The text that introduces a question that has no menu."""
    return _text_above(rows, cursor_y, _LINES_ABOVE_CURSOR)


def _text_above(rows: Sequence[str], y: int, most_lines: int) -> str:
    """The lines above a row, up to a rule, a wide gap or the transcript's last item."""
    lines: list[str] = []
    for row in reversed(rows[max(y - most_lines, 0) : y]):
        if _RULE.match(row) or _TRANSCRIPT_ITEM.match(row) or lines[-3:] == [""] * 3:
            break
        lines.append(_PASSING.sub("", row))
    return "".join(reversed(lines))
