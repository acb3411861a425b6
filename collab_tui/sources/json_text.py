"""JSON as other programs write it."""

import codecs
import re

_ESCAPES = re.compile(rb"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")


def mended(data: bytes) -> bytes:
    """Without what strict parsers refuse: a BOM, and half a surrogate pair that a cut has left."""
    return _ESCAPES.sub(rb"\1", data.removeprefix(codecs.BOM_UTF8))
