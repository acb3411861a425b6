"""Transcripts are at `<slug>/<session>.jsonl`, and below `<slug>/<session>/subagents/`."""

import re
from functools import lru_cache

from collab_tui.model.text import scrub
from collab_tui.sources.hosts.host import ThreadName

SLUG_LENGTH = 200


@lru_cache(maxsize=4096)
def slug(folder: str) -> str:
    """Return the name of the folder that holds a project's transcripts. It cannot be decoded.

    Each UTF-16 code unit that is not an ASCII letter or digit becomes a dash.
    """
    dashed = re.sub("[^A-Za-z0-9]", lambda match: "--" if ord(match[0]) > 0xFFFF else "-", folder)
    return dashed[:SLUG_LENGTH]


def thread_name_of(parts: list[str]) -> ThreadName | None:
    stem = scrub(parts[-1].partition(".jsonl")[0])
    if len(parts) == 2:
        return ThreadName(stem)
    if len(parts) < 4 or parts[2] != "subagents" or stem == "journal":
        return None
    session = scrub(parts[1])
    return ThreadName(f"{session}/{stem}", session, is_agent=parts[3] != "model-calls")


def may_hold_transcripts(parts: list[str]) -> bool:
    return len(parts) <= 2 or (parts[2] == "subagents" and len(parts) <= 5)
