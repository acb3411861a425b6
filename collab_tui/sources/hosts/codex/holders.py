"""Which process holds each thread. A rollout names no pid, but its holder keeps files open."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from collab_tui.model.verdict import START_SLACK
from collab_tui.sources.hosts.codex import paths
from collab_tui.system import files, pids, processes

LOCKS = "thread-writer-locks"


class Holder(NamedTuple):
    """`since` is when it took the thread on, or a little earlier."""

    pid: int
    since: float
    has_lock: bool = False

    def of_a_rollout(self, written_at: float) -> "Holder":
        """Without a lock, only a rollout that it has not written to shows a resume."""
        return self if self.has_lock or written_at < self.since else self._replace(since=0)


def find(home: Path, among: Iterable[int]) -> dict[str, Holder]:
    """By thread. We never take a lock ourselves, since Codex's own attempt could then fail."""
    found: dict[str, Holder] = {}
    probe = pids.Prober()
    for path, pid in processes.writers(home, among).items():
        folder, name = os.path.split(path)
        since = (probe(pid).started_at or 0) - START_SLACK
        if os.path.basename(folder) == LOCKS and name.endswith(".lock"):
            locked = files.signature(path)
            since = max(since, locked[0] / 1e9 if locked else 0)
            found[name.removesuffix(".lock")] = Holder(pid, since, has_lock=True)
        elif rollout := paths.name_of([name]):
            found.setdefault(rollout.thread, Holder(pid, since))
    return found
