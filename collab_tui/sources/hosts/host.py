"""What a host's package must provide."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from collab_tui.model.records import ByPid, ConversationText, Detail, Key, Problem, Record
from collab_tui.sources.base import Changed, Watch
from collab_tui.sources.hosts.states import Status
from collab_tui.sources.hosts.summary import Parser
from collab_tui.system.processes import Process

if TYPE_CHECKING:
    from collab_tui.sources.hosts import HostType
    from collab_tui.sources.hosts.threads import Conversation, Threads

POLL = 2.0
"""How often processes are looked at, since no event tells that one has started or stopped."""


class ThreadName(NamedTuple):
    """What a transcript's path says: its thread, and perhaps the thread that it is part of."""

    thread: str
    parent: str = ""
    is_agent: bool = True
    """False for a file that only records calls made on its parent's behalf."""


class Description(NamedTuple):
    """An observer's account of a conversation. What it leaves empty comes from the transcript."""

    status: Status
    folder: str = ""
    title: str = ""
    records: tuple[Record, ...] = ()
    """What else belongs to the conversation, such as its task list."""
    can_resume: bool = True
    """False if the host would refuse, as Codex does for an archived thread."""


class Observer(ABC):
    """Follows a host's processes and small files, and judges conversations by them."""

    project_files: "ProjectFiles | None" = None
    """A reader of what the host keeps inside a project, if it keeps anything there."""

    def __init__(self, kind: "HostType", basis: ByPid, threads: "Threads") -> None:
        self.kind = kind
        self.home = kind.home()
        self.basis = basis
        self.threads = threads
        self.problems: list[tuple[str, Problem]] = []
        """What cannot be read, each with the folder that it concerns, if that is known."""

    @abstractmethod
    def look(self, changed: Changed, grown: set[str], now: float) -> set[str]:
        """The threads whose processes or files differ. `grown` have new transcript lines."""

    @abstractmethod
    def open_threads(self) -> Iterable[str]:
        """The threads that may have a process. They need not have a transcript."""

    @abstractmethod
    def describe(self, conversation: "Conversation", now: float) -> Description | None:
        """None if it is no row."""

    @abstractmethod
    def watched(self) -> Watch: ...

    def detail(self, key: Key, section: str) -> Detail:
        return Detail()

    def uses_our_home(self, process: Process) -> bool:
        """A process with another home has its sessions elsewhere, and is none of ours."""
        theirs = self.kind.home(process.environment)
        return theirs == self.home or os.path.realpath(theirs) == os.path.realpath(self.home)


class ProjectFiles(ABC):
    @abstractmethod
    def paths(self, project: Path) -> tuple[Path, ...]: ...

    @abstractmethod
    def read(self, project: Path, has_live_session: bool, now: float) -> tuple[Record, ...]:
        """Raises Unreadable."""


class Host(NamedTuple):
    label: str
    tested_version: str
    resume: tuple[str, ...]
    """The command that resumes a session, without its id."""
    folders: tuple[str, ...]
    """The folders in its home that hold transcripts, at any depth."""
    suffixes: tuple[str, ...]
    name_of: Callable[[list[str]], ThreadName | None]
    """From the parts of a path below one of `folders`. None if it is no transcript."""
    may_hold_transcripts: Callable[[list[str]], bool]
    """The same question about a folder."""
    parser: type[Parser[Any]]
    observer: type[Observer]
    text_of: Callable[[list[bytes]], ConversationText]
    """What a transcript's last lines say that the agent is doing."""
