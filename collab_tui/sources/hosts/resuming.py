"""The command that resumes a session that has ended."""

from collab_tui.model.launch import Launch
from collab_tui.model.permission import Refused
from collab_tui.model.records import Key
from collab_tui.sources.hosts.monitor import Monitor


def resume_command(monitor: Monitor, key: Key, now: float) -> Launch:
    raise Refused("not built yet")
