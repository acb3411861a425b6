"""Finds the terminals that show a live session."""

from collab_tui.model.terminals import AgentTerminal, Whereabouts
from collab_tui.sources.hosts.monitor import Monitor
from collab_tui.system import processes
from collab_tui.system.tmux import Panes


def whereabouts_of(monitor: Monitor, session_id: str, now: float) -> Whereabouts:
    session = monitor.session(session_id)
    process = processes.describe(session.pid, ()) if session and session.pid else None
    if process is None or not process.terminal:
        return Whereabouts()
    terminal = AgentTerminal(
        pid=process.pid,
        start_time=process.started_at,
        device=process.terminal,
        folder=process.folder,
        pane=Panes().of(process),
    )
    return Whereabouts((terminal,))
