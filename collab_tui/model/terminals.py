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


class AgentTerminal(NamedTuple):
    """A process that shows a session on a terminal."""

    pid: int
    start_time: float
    """With `pid`, it identifies the process."""
    device: str
    """Such as `/dev/pts/4`."""
    folder: str
    pane: Pane | None


class Whereabouts(NamedTuple):
    """The ways to a session, as just probed. There are none if it is not live."""

    terminals: tuple[AgentTerminal, ...] = ()
    """If there are several, any of them could be showing it."""
    attach: Launch | None = None
    """A command that opens a terminal on the running session, if its host has one."""
