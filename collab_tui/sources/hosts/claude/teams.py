"""Teams, from `teams/<name>/config.json`, and the processes of teammates in tmux panes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct

from collab_tui.sources.base import Changed
from collab_tui.sources.hosts.decoder import Decoder
from collab_tui.sources.hosts.subfolders import FilePerSubfolder
from collab_tui.system import processes


class Member(Struct, rename="camel"):
    name: str = ""
    agent_id: str = ""
    backend_type: str = ""
    tmux_pane_id: str = ""
    is_active: bool = False
    joined_at: Any = None

    @property
    def has_own_process(self) -> bool:
        return self.backend_type not in ("", "in-process")


class Team(Struct, rename="camel"):
    lead_agent_id: str = ""
    lead_session_id: str = ""
    members: tuple[Member, ...] = ()


class Teams:
    def __init__(
        self, home: Path, home_variable: str, is_ours: Callable[[processes.Process], bool]
    ) -> None:
        self.configs = FilePerSubfolder(home / "teams", "config.json", Decoder(Team))
        self.pids: dict[str, int] = {}
        """By agent id, the teammates that have a live process of their own."""
        self._home_variable = home_variable
        self._is_ours = is_ours
        self._given_up: set[str] = set()

    def led_by(self, threads: set[str]) -> dict[str, Team]:
        """Return the teams that any of these threads leads, by name."""
        teams = self.configs.values.items()
        return {name: team for name, team in teams if team.lead_session_id in threads}

    def give_up_on(self, member: Member) -> None:
        """Stop searching for a dead member's process, until the next full scan or team change."""
        self._given_up.add(member.agent_id)

    def refresh(self, changed: Changed, open_sessions: set[str]) -> set[str]:
        """Return the session ids of the leads whose teams have changed. Raises Unreadable."""
        leads = {team.lead_session_id for team in self.configs.refresh(changed)}
        if changed is None or leads:
            self._given_up = set()
        leads_by_agent = {
            member.agent_id: team.lead_session_id
            for team in self.led_by(open_sessions).values()
            for member in team.members
            if member.has_own_process
        }
        before = self.pids
        self.pids = {
            agent_id: pid
            for agent_id, pid in before.items()
            if agent_id in leads_by_agent and processes.run_state(pid) != "gone"
        }
        if missing := leads_by_agent.keys() - self.pids.keys() - self._given_up:
            candidates = processes.with_arguments(
                lambda arguments: _agent_id(arguments) in missing, [self._home_variable]
            )
            for process in filter(self._is_ours, candidates):
                self.pids[_agent_id(list(process.arguments))] = process.pid
        return leads | {
            lead
            for agent_id, lead in leads_by_agent.items()
            if before.get(agent_id) != self.pids.get(agent_id)
        }


def _agent_id(arguments: list[str]) -> str:
    return arguments[arguments.index("--agent-id") + 1] if "--agent-id" in arguments[:-1] else ""
