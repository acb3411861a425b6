"""Where a live session can be reached."""

from typing import NamedTuple

from collab_tui.model.launch import Launch


class Pane(NamedTuple):
    """A tmux pane."""

    socket: str
    """The path of its server's socket."""
    id: str
    """Such as `%7`."""
    name: str
    """Such as `work:@3.%7`: its session, window and own id."""
    title: str
    device: str = ""
    """Its own terminal, such as `/dev/pts/4`."""
    pid: int = 0
    """The process that tmux started in it."""


class ProcessIdentity(NamedTuple):
    """The fields of an `AgentTerminal` that tell its process from every other."""

    pid: int
    start_time: float
    program: int


class AgentTerminal(NamedTuple):
    """A process that shows a session on a terminal."""

    pid: int
    start_time: float
    """With `pid`, it identifies the process. Its unit varies, so it is only ever compared."""
    device: str
    """Such as `/dev/pts/4`."""
    folder: str
    pane: Pane | None
    program: int = 0
    """A checksum of its command line, which changes if the process turns into another program."""
    role: str = ""
    """What it is to the session, such as a teammate. It is empty for the session's own."""
    takes_keys: bool = True
    """False if the agent runs one errand and reads no keys."""
    is_certain: bool = True
    """False if it could as well be showing another session."""
    tmux_failure: str = ""
    """If it has no pane, why a tmux server that may have one could not be asked."""

    @property
    def identity(self) -> ProcessIdentity:
        return ProcessIdentity(self.pid, self.start_time, self.program)

    @property
    def is_on_its_pane(self) -> bool:
        """Whether keys for its pane would reach it, and not a program that it runs inside."""
        return self.pane is not None and self.pane.device == self.device


class Whereabouts(NamedTuple):
    """The ways to a session, as just probed. There are none if it is not live."""

    terminals: tuple[AgentTerminal, ...] = ()
    """If there are several, any of them could be showing it."""
    attach: Launch | None = None
    """A command that opens a terminal on the running session, if its host has one."""

    @property
    def in_panes(self) -> list[AgentTerminal]:
        """The terminals that can be read and typed into."""
        return [terminal for terminal in self.terminals if terminal.is_on_its_pane]
