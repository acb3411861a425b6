"""Makes text safe for a terminal, and shortens it. Widths are in terminal cells."""

import re

from rich.cells import cell_len, set_cell_size

LONGEST_LINE = 20_000
"""The most characters shown of a name or a message, so that a huge one cannot slow every frame."""

_UNSAFE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # CSI
    # OSC, DCS and the other sequences that carry a string
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c-\x9f\x90\x98\n]*(?:\x07|\x1b\\|\x9c)"
    r"|\x1b[ -/]*[0-~]"  # any other escape sequence
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]"  # controls and lone surrogates
    r"|[\u202a-\u202e\u2066-\u2069\ufeff]"  # direction overrides would reorder the rest of the row
)
_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]")
_BREAKS = re.compile(r"\r\n?|[\x0b\x0c\u2028\u2029]")


def scrub(text: str) -> str:
    """The text without escape sequences, controls or lone surrogates. Tabs and line breaks stay."""
    return text if text.isprintable() else _UNSAFE.sub("", _BREAKS.sub("\n", text))


def one_line(text: str) -> str:
    """The text scrubbed, and collapsed to one trimmed line."""
    return " ".join(scrub(text[:LONGEST_LINE]).split())


def truncate(text: str, width: int) -> str:
    """The longest prefix that fits in `width` cells, ending in three dots if it is not all."""
    if cell_len(text) <= width:
        return text
    if width <= 3:
        return "." * max(width, 0)
    prefix = set_cell_size(text, width - 3)
    if not text.startswith(prefix):  # half of a wide character became a space
        prefix = prefix[:-1]
    return prefix + "..."


def short_id(identifier: str) -> str:
    """The end of a long id. Its start is less use, since time-based ids begin alike."""
    return identifier if len(identifier) <= 9 else f"…{identifier[-8:]}"


def compact_number(count: float | None) -> str:
    """A count in a few characters: `950`, `61.2k`, `1.5M`."""
    if count is None:
        return ""
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= size * 0.99995:  # so that rounding never gives `1000.0k`
            return f"{min(count, 1e18) / size:.1f}{letter}"
    return f"{count:.0f}"


def with_controls_shown(text: str) -> str:
    """A command to approve, with each control character replaced by a mark.

    `scrub` would drop a whole escape sequence, and so could hide a part of the command.
    """
    return _INVISIBLE.sub("\ufffd", text.replace("\r\n", "\n"))
