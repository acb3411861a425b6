"""Cutting lists of too many nodes out of a snapshot's JSON, before it is parsed.

Parsed JSON takes tens of times the memory of its text, and pydantic parses a whole document
before it checks any limit. These patterns count a list's items without building any of them.
"""

import re
from functools import cache

from collab_tui.model.records import MOST_NODES

MARK = "too_many_nodes"
"""The key that a run has in place of `nodes` once those have been cut out."""

_DEEPEST = 32
"""How far the patterns follow nesting inside one node."""
# Inside a string a quote is always escaped, so this matches only a key.
_NODES = re.compile(rb'"nodes"(?<!\\"nodes")\s*:\s*\[')


def _repeated(*choices: str) -> str:
    """A pattern that never backtracks, and so needs no memory for what it has passed.

    Before Python 3.11.5, a possessive repeat needs the atomic group to stop in the right place.
    """
    return f"(?:(?>{'|'.join(choices)}))*+"


@cache
def _patterns() -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    """One for a list's allowed items and the comma after them, and one for the rest of it."""
    string = '"' + _repeated(r'[^"\\]+', r"\\.") + '"'
    content = _repeated(r'[^"\[\]{}]+', string)
    for _ in range(_DEEPEST):
        nested = r"[\[{]" + content + r"[\]}]"
        content = _repeated(r'[^"\[\]{}]+', string, nested)
    item = _repeated(r'[^"\[\]{},]+', string, nested)
    allowed = f"(?:(?>{item},)){{{MOST_NODES}}}+"
    return re.compile(allowed.encode()), re.compile(f"{content}]".encode())


def without_oversize_lists(data: bytes) -> bytes:
    """The JSON with `MARK` for each such list. Raises ValueError if one of them has no end."""
    if data.count(b",") < MOST_NODES:
        return data
    allowed, rest = _patterns()
    pieces = []
    copied = searched = 0
    while opening := _NODES.search(data, searched):
        searched = opening.end()
        if full := allowed.match(data, searched):
            closing = rest.match(data, full.end())
            if closing is None:
                raise ValueError(f"a list of over {MOST_NODES:,} nodes has no end")
            pieces += [data[copied : opening.start()], f'"{MARK}":true'.encode()]
            copied = searched = closing.end()
    return b"".join([*pieces, data[copied:]])
