"""Finds the process that holds each thread, by its open files, since a rollout names no pid."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from collab_tui.model.verdict import START_SLACK
from collab_tui.sources.hosts.codex import paths
from collab_tui.system import files, pids, processes

LOCKS_FOLDER = "thread-writer-locks"


class Holder(NamedTuple):
    """The process that holds a thread. `since` is when it opened it, or a little earlier."""

    pid: int
    since: float
    has_lock: bool = False

    def for_rollout(self, written_at: float) -> "Holder":
        """Return the holder with `since` set to 0, unless that time is sure to mark a resume.

        With no lock, `since` is only the process's start. If the rollout has been written after
        that, this process may have begun its turn.
        """
        return self if self.has_lock or written_at < self.since else self._replace(since=0)


def find(home: Path, candidate_pids: Iterable[int]) -> dict[str, Holder]:
    """Return each thread's holder among these pids.

    A lock is never tested by taking it, since Codex's own attempt could then fail.
    """
    by_thread: dict[str, Holder] = {}
    probe = pids.Prober()
    for path, pid in processes.writers(home, candidate_pids).items():
        folder, name = os.path.split(path)
        since = (probe(pid).started_at or 0) - START_SLACK
        if os.path.basename(folder) == LOCKS_FOLDER and name.endswith(".lock"):
            signature = files.signature(path)
            modified_ns, *_ = signature or files.UNREADABLE
            since = max(since, modified_ns / 1e9)
            by_thread[name.removesuffix(".lock")] = Holder(pid, since, has_lock=True)
        elif rollout := paths.thread_name_of([name]):
            by_thread.setdefault(rollout.thread, Holder(pid, since))
    return by_thread
