"""Repairs to JSON that other programs write and that strict parsers refuse."""

import codecs
import re

# Group 1 is what must be kept: an escaped backslash, or a whole surrogate pair.
_SURROGATE_ESCAPES = re.compile(rb"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")


def mended(data: bytes) -> bytes:
    """The JSON without a BOM, and without the half surrogate pairs that truncated text leaves."""
    return _SURROGATE_ESCAPES.sub(rb"\1", data.removeprefix(codecs.BOM_UTF8))
