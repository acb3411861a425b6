"""`teams/<name>/config.json`, and the processes of teammates that run in tmux panes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct

from collab_tui.sources.base import Changed
from collab_tui.sources.hosts.decoding import Decoder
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
        teams = self.configs.values.items()
        return {name: team for name, team in teams if team.lead_session_id in threads}

    def give_up_on(self, member: Member) -> None:
        """It has died, so looking for it again is left to the next sweep."""
        self._given_up.add(member.agent_id)

    def refresh(self, changed: Changed, open_sessions: set[str]) -> set[str]:
        """Returns the leads whose team has changed. Raises Unreadable."""
        leads = {team.lead_session_id for team in self.configs.refresh(changed)}
        if changed is None or leads:
            self._given_up = set()
        wanted = {
            member.agent_id: team.lead_session_id
            for team in self.led_by(open_sessions).values()
            for member in team.members
            if member.has_own_process
        }
        before = self.pids
        self.pids = {
            name: pid
            for name, pid in before.items()
            if name in wanted and processes.run_state(pid) != "gone"
        }
        if missing := wanted.keys() - self.pids.keys() - self._given_up:
            found = processes.with_arguments(
                lambda words: _agent_id(words) in missing, [self._home_variable]
            )
            for process in filter(self._is_ours, found):
                self.pids[_agent_id(list(process.arguments))] = process.pid
        return leads | {
            lead for name, lead in wanted.items() if before.get(name) != self.pids.get(name)
        }


def _agent_id(words: list[str]) -> str:
    return words[words.index("--agent-id") + 1] if "--agent-id" in words[:-1] else ""
