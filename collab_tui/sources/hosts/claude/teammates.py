"""What has become of a conversation's teammates, and so of the tasks that they own."""

from typing import NamedTuple

from collab_tui.model.records import Alert, ReportedVerdict
from collab_tui.model.text import short_id
from collab_tui.model.times import parse_time
from collab_tui.sources.hosts.claude.teams import Member, Team, Teams
from collab_tui.sources.hosts.states import Status
from collab_tui.sources.hosts.threads import Conversation
from collab_tui.wording.phrases import join_limited

_START_UP = 30.0
"""How long a new teammate may take to show a process or a transcript."""


class Teammates(NamedTuple):
    """Those with a process of their own. An in-process teammate is a subagent like any other."""

    working: list[Member]
    idle: list[Member]
    starting: list[Member]
    gone: list[Member]

    @property
    def died(self) -> list[Member]:
        """`is_active` stays set when a teammate is killed in a turn."""
        return [member for member in self.gone if member.is_active]


def by_state(conversation: Conversation, teams: Teams, now: float) -> Teammates:
    found = Teammates([], [], [], [])
    for team in teams.led_by(conversation.threads).values():
        have_written = {it.summary.agent for it in conversation.parts if not it.name.parent}
        for member in (each for each in team.members if each.has_own_process):
            joined_at = parse_time(member.joined_at, per_second=1000) or 0
            if member.agent_id in teams.pids:
                (found.working if member.is_active else found.idle).append(member)
            elif member.name not in have_written and now - joined_at < _START_UP:
                found.starting.append(member)
            else:
                found.gone.append(member)
                teams.give_up_on(member)
    return found


def death_alert(session_id: str, title: str, died: list[Member]) -> Alert:
    return Alert(
        id=f"teammates/{session_id}",
        severity="critical",
        subject=title,
        cause=f"teammate {join_limited([member.name for member in died])} died in mid-turn",
        step="have the lead start it again, or shut it down",
        kind="sessions",
        about=session_id,
        code="teammate_died",
        occurrence=" ".join(sorted(member.name for member in died)),
    )


def verdict_on(
    owner: str, team: Team | None, teammates: Teammates, session_id: str, status: Status
) -> ReportedVerdict:
    """An owner is only a name: no pid, time or expiry is stored with it."""
    session = f"session {short_id(session_id)}"
    if status.state == "unknown":
        return ReportedVerdict("unknown", "the state of its session is not known")
    if status.pid is None:
        return ReportedVerdict("dead", f"{session} has ended")
    members = team.members if team else ()
    member = next((each for each in members if owner in (each.name, each.agent_id)), None)
    if members and member is None:
        return ReportedVerdict("unknown", f"{owner} is not in the team, and may be yet to join it")
    if member in teammates.gone:
        return ReportedVerdict("dead", f"{owner}'s process has gone")
    if member in teammates.starting:
        return ReportedVerdict("unknown", f"{owner} is starting")
    if member and member.has_own_process:
        return ReportedVerdict("alive", f"{owner}'s process is running")
    return ReportedVerdict("alive", f"{session} is {status.state}")
