"""Commands for the operator to paste."""

import re
import shlex
import sys
from collections.abc import Iterable

from collab_tui.model.text import scrub


def command_line(words: Iterable[str]) -> str:
    """Quoted for a POSIX shell, or on Windows for PowerShell, so that each word stays text."""
    safe = [scrub(word).replace("\n", " ").replace("\t", " ") for word in words]
    if sys.platform != "win32":
        return shlex.join(safe)
    return " ".join(
        word
        if re.fullmatch(r"[\w./:\\-]+", word)
        else "'" + re.sub("(['\u2018-\u201b])", r"\1\1", word) + "'"
        for word in safe
    )
