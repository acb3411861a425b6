"""Text that is safe on a terminal, measured in cells."""

import re

from rich.cells import cell_len, set_cell_size

LONGEST_LINE = 20_000
"""No more of a name or a message is shown, so that a huge one cannot slow every frame."""

_UNSAFE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # CSI
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c-\x9f\x90\x98\n]*(?:\x07|\x1b\\|\x9c)"
    r"|\x1b[ -/]*[0-~]"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]"
    r"|[\u202a-\u202e\u2066-\u2069\ufeff]"  # direction overrides would reorder the rest of the row
)
_BREAKS = re.compile(r"\r\n?|[\x0b\x0c\u2028\u2029]")


def scrub(text: str) -> str:
    """Remove escape sequences, controls and lone surrogates; keep tabs and line breaks."""
    return text if text.isprintable() else _UNSAFE.sub("", _BREAKS.sub("\n", text))


def one_line(text: str) -> str:
    """Scrub, and collapse to one trimmed line."""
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
    """The end of an id, which tells it apart: ids made from the time share their beginning."""
    return identifier if len(identifier) <= 9 else f"…{identifier[-8:]}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def join_limited(names: list[str], limit: int = 4) -> str:
    """A list in prose that stays short however many names there are."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def compact_number(count: float | None) -> str:
    """A large count at a glance: `950`, `61.2k`, `1.5M`."""
    if count is None:
        return ""
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= size * 0.99995:
            return f"{min(count, 1e18) / size:.1f}{letter}"
    return f"{count:.0f}"
