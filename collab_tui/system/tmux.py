"""Asks tmux about the panes that agents run in. Nothing here changes a pane."""

from collab_tui.model.terminals import Pane
from collab_tui.system.processes import Process

_TIMEOUT = 1.0


class Panes:
    """Finds the pane of a process. It asks each tmux server once, so make a new one to refresh."""

    def __init__(self) -> None:
        self._servers: dict[str, dict[str, Pane]] = {}

    def of(self, process: Process) -> Pane | None:
        """The pane that a process runs in, or None. Its TMUX variable names the server to ask."""
        socket = process.environment.get("TMUX", "").rsplit(",", 2)[0]
        if not socket or not process.terminal:
            return None
        if socket not in self._servers:
            self._servers[socket] = _panes_by_terminal(socket)
        return self._servers[socket].get(process.terminal)


def _panes_by_terminal(socket: str) -> dict[str, Pane]:
    import subprocess

    line_format = "#{pane_tty}\t#{session_name}:#{window_id}.#{pane_id}\t#{pane_title}"
    try:
        listing = subprocess.run(
            ["tmux", "-u", "-S", socket, "list-panes", "-a", "-F", line_format],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT,
        ).stdout
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return {}  # the caller then judges without a title, and says so
    rows = (line.split("\t", 2) for line in listing.splitlines())
    return {
        row[0]: Pane(socket=socket, id=row[1].rpartition(".")[2], name=row[1], title=row[2])
        for row in rows
        if len(row) == 3
    }
