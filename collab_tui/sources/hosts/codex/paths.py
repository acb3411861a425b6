"""A rollout is `rollout-<time>-<thread>.jsonl`. After a rewind, `_<segment>` follows the thread."""

import re

from collab_tui.model.text import scrub
from collab_tui.sources.hosts.host import ThreadName

_ROLLOUT = re.compile(
    r"rollout-(?:\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-)?([^_]+?)(?:_.*)?\.jsonl(?:\.zst)?"
)


def name_of(parts: list[str]) -> ThreadName | None:
    found = _ROLLOUT.fullmatch(parts[-1])
    return ThreadName(scrub(found[1])) if found else None
