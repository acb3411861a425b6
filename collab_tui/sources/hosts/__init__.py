"""Agent hosts: the programs, such as Claude Code, whose sessions we list.

A host is a package here with three small things: which files are its transcripts, a parser for
their lines, and an observer that judges its processes. All the rest is written once:

    monitor.py    one for each host, shared by all workspaces: every conversation's state
    threads.py    the transcripts, and folding subagents into their conversation
    index/        every request's tokens, counted once and kept in SQLite
    source.py     one workspace's share of a monitor
"""

import os
import time
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from collab_tui.model.target import Target
from collab_tui.sources.base import Source
from collab_tui.sources.shared import Shared
from collab_tui.system import files, folders

if TYPE_CHECKING:
    from collab_tui.sources.hosts.host import Host
    from collab_tui.sources.hosts.monitor import Listener, Monitor


class HostKind(NamedTuple):
    """A host as a kind of source. Its package is imported only once its folder is found."""

    name: str
    variable: str
    default_folder: str
    transcripts: str
    other_folder: str = ""
    """Where some versions keep transcripts too, unless the variable is set."""

    def home(self, environment: Mapping[str, str] | None = None) -> Path:
        """Its folder for this process, or for one that has this environment."""
        environment = os.environ if environment is None else environment
        user = environment.get("USERPROFILE" if os.name == "nt" else "HOME") or Path.home()
        chosen = environment.get(self.variable, "").strip()
        return folders.absolute(chosen or os.path.join(user, self.default_folder))

    def homes(self) -> list[Path]:
        if self.other_folder and not os.environ.get(self.variable, "").strip():
            return [self.home(), Path.home() / self.other_folder]
        return [self.home()]

    def places(self, target: Target) -> list[Path]:
        return [] if target.url else [home / self.transcripts for home in self.homes()]

    def recognise(self, target: Target) -> Path | None:
        """Only its transcripts can tell which projects it has, and those are left to the source."""
        if target.url or not target.has_sessions or not self.is_installed():
            return None
        return self.home() if target.path is None or files.is_folder(target.path) else None

    def is_installed(self) -> bool:
        return any(map(files.exists, self.homes()))

    def open(self, target: Target, location: Path) -> Source:
        from collab_tui.sources.hosts.source import HostSource

        return HostSource(self, target)

    def monitor(self, shared: Shared, local_pids: bool | None = None) -> "Monitor":
        from collab_tui.sources.hosts.monitor import Monitor

        return shared.get((self.name, local_pids), lambda: Monitor(self, shared, local_pids))

    def has_sessions_in(self, target: Target, shared: Shared) -> bool:
        """Also true if that cannot be told."""
        from collab_tui.sources.hosts.projects import Scope

        monitor = self.monitor(shared)
        monitor.start(time.time())
        scope = Scope(target, monitor.index.projects)
        return monitor.failure is not None or monitor.has_sessions_in(scope, time.time())

    def active_projects(self, since: float, shared: Shared, listener: "Listener") -> set[str]:
        """Raises Unreadable. From now on, the listener hears where sessions change."""
        if not self.is_installed():
            return set()
        monitor = self.monitor(shared)
        monitor.start(time.time())
        if listener not in monitor.listeners:
            monitor.listeners.append(listener)
        if monitor.failure:
            raise monitor.failure
        return monitor.active_projects(since)


def load(name: str) -> "Host":
    host: Host = import_module(f"{__name__}.{name}").HOST
    return host


HOSTS = {
    "claude": HostKind(
        name="claude",
        variable="CLAUDE_CONFIG_DIR",
        default_folder=".claude",
        transcripts="projects",
        other_folder=".config/claude",
    ),
    "codex": HostKind(
        name="codex", variable="CODEX_HOME", default_folder=".codex", transcripts="sessions"
    ),
}
