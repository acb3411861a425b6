"""The rule for which finished sessions and runs the operator has yet to see."""

import math
from collections.abc import Set
from typing import NamedTuple

from collab_tui.model.records import Key, Run, Session

UNSEEN_SECONDS = 30 * 86400
"""For this long a finish can count as unseen, and so for this long its mark is kept."""
_OPEN_SESSION_SECONDS = 12 * 3600
"""A session that is still open counts even if it finished this long before we first looked."""

Finish = tuple[str, str, int]
"""A record's kind and id, and the millisecond at which it finished."""


def finish_of(key: Key, record: object) -> Finish | None:
    """A session's finished turn or a run's completion. None for a record in any other state."""
    at = None
    if isinstance(record, Session) and (record.state, record.reason) == ("idle", "done"):
        at = record.since_at or record.active_at
    elif isinstance(record, Run) and record.status == "completed":
        at = record.updated_at
    return (*key, int(at * 1000)) if at else None


class Seen(NamedTuple):
    """What the operator has seen of one workspace. By default, that is everything."""

    watched_since: float = math.inf
    """Work that finished before this is old, and no news."""
    finishes: Set[Finish] = frozenset()

    def is_unseen(self, key: Key, record: object) -> bool:
        finish = finish_of(key, record)
        if finish is None or finish in self.finishes:
            return False
        slack = _OPEN_SESSION_SECONDS if isinstance(record, Session) else 0
        return finish[2] / 1000 > self.watched_since - slack
