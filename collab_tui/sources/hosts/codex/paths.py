"""A rollout is `rollout-<time>-<thread>.jsonl`. After a rewind, `_<segment>` follows the thread."""

import re

from collab_tui.model.text import scrub
from collab_tui.sources.hosts.host import ThreadName

_ROLLOUT = re.compile(
    r"rollout-(?:\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-)?([^_]+?)(?:_.*)?\.jsonl(?:\.zst)?"
)


def thread_name_of(parts: list[str]) -> ThreadName | None:
    match = _ROLLOUT.fullmatch(parts[-1])
    return ThreadName(scrub(match[1])) if match else None
