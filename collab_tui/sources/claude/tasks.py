"""Task lists as runs, and their owners as claims."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from collab_tui.model import graph
from collab_tui.model.blocks import fields, prose
from collab_tui.model.records import ByWord, Claim, Detail, Node, Record, Run, Session, Terms
from collab_tui.sources.base import Changed, Part
from collab_tui.sources.kept import Kept, first_problem
from collab_tui.sources.parsing import CamelModel, Loose, parser
from collab_tui.sources.transcripts.projects import Project
from collab_tui.system import files

_TERMS = Terms(
    refusal="Claude Code's tasks are read-only here, since no safe outside write is known"
)


class _Task(CamelModel):
    id: Loose[str] = ""
    subject: Loose[str] = ""
    description: Loose[str] = ""
    status: Loose[str] = "pending"
    owner: Loose[str] = ""
    blocks: Loose[tuple[str, ...]] = ()
    blocked_by: Loose[tuple[str, ...]] = ()
    metadata: Loose[dict[str, Any]] = {}  # noqa: RUF012


class _Member(CamelModel):
    name: Loose[str] = ""
    agent_id: Loose[str] = ""
    cwd: Loose[str] = ""


class _Team(CamelModel):
    lead_agent_id: Loose[str] = ""
    lead_session_id: Loose[str] = ""
    members: Loose[tuple[_Member, ...]] = ()


class TaskLists:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._teams: dict[str, Kept[_Team]] = {}
        self._lists: dict[str, dict[str, Kept[_Task]]] = {}
        self._leads: dict[str, str] = {}
        """Kept after a team's folder goes, which it does when its session ends."""

    @property
    def folders(self) -> list[Path]:
        lists = [self._home / "tasks" / name for name in self._lists]
        return [
            self._home / "tasks",
            self._home / "teams",
            *lists,
            *(kept.path.parent for kept in self._teams.values()),
        ]

    def parts(
        self, changed: Changed, project: Project, sessions: dict[str, Session]
    ) -> Iterator[Part]:
        teams = self._home / "teams"
        self._teams = {
            name: self._teams.get(name)
            or Kept(teams / name / "config.json", parser(_Team), files.MIB)
            for name in files.names_in(teams)
            if files.is_folder(teams / name)
        }
        for name, kept in self._teams.items():
            kept.refresh(changed)
            team = kept.value
            if team and (
                team.lead_session_id in sessions
                or any(each.cwd in project for each in team.members)
            ):
                self._leads[name] = team.lead_session_id
        leads = (
            {name: name for name in sessions}
            | {f"session-{name[:8]}": name for name in sessions}
            | self._leads
        )
        before = self._lists
        self._lists = {
            name: before.get(name, {})
            for name in files.names_in(self._home / "tasks")
            if name in leads
        }
        yield from (Part(f"tasks/{name}") for name in before.keys() - self._lists.keys())
        for name, known in self._lists.items():
            folder = self._home / "tasks" / name
            if (
                changed is None
                or name not in before
                or any(path.parent == folder for path in changed)
            ):
                found = sorted(
                    files.signatures_in(folder, ".json"), key=lambda stem: (len(stem), stem)
                )
                known = self._lists[name] = {
                    s: known.get(s) or Kept(folder / f"{s}.json", parser(_Task), files.MIB)
                    for s in found
                }
                for task in known.values():
                    task.refresh(changed)
            fault = first_problem(*(task.problem for task in known.values()))
            yield Part(f"tasks/{name}", tuple(self._records(name, leads[name], sessions)), fault)

    def _tasks(self, name: str) -> dict[str, tuple[_Task, float | None]]:
        kept = self._lists.get(name, {}).items()
        return {
            k.value.id or stem: (k.value, k.modified_at)
            for stem, k in kept
            if k.value and not k.value.metadata.get("_internal")
        }

    def _records(self, name: str, lead: str, sessions: dict[str, Session]) -> Iterator[Record]:
        tasks, run_id = self._tasks(name), f"tasks/{name}"
        needs = {key: dict.fromkeys(task.blocked_by) for key, (task, _) in tasks.items()}
        for key, (task, _) in tasks.items():
            for blocked in filter(needs.__contains__, task.blocks):
                needs[blocked][key] = None
        nodes = []
        for key, (task, _) in tasks.items():
            unmet = [
                each
                for each in needs[key]
                if each in tasks and tasks[each][0].status != "completed"
            ]
            state = {"completed": "completed", "in_progress": "running"}.get(task.status) or (
                "waiting" if unmet else "ready"
            )
            note = f"waits for {', '.join(unmet)}" if state == "waiting" else ""
            claim = f"{name}/{key}" if task.owner and state != "completed" else ""
            nodes.append(
                Node(
                    key,
                    state,
                    tuple(needs[key]),
                    f"{key} {task.subject}",
                    task.owner and f"owner:{task.owner}",
                    note=note,
                    claim=claim,
                )
            )
        if not nodes:
            return
        progress, after = graph.progress_of(nodes), graph.dependents(nodes)
        moments = [at for _, at in tasks.values() if at]
        session = sessions.get(lead)
        title = (
            f"tasks of {session.title}"
            if session and name in (lead, f"session-{lead[:8]}")
            else name
        )
        status = graph.status_of(progress)
        if status == "running" and session and session.state == "ended":
            status = "paused"  # nothing is at work on it, whatever its tasks say
        yield Run(
            run_id,
            title,
            status,
            progress,
            tuple(nodes),
            (),
            lead,
            created_at=min(moments),
            updated_at=max(moments),
        )
        for node in filter(lambda node: node.claim, nodes):
            task, written_at = tasks[node.id]
            basis, held_up = (
                self._verdict(name, task.owner, session, sessions),
                len(graph.descendants(after, [node.id])),
            )
            yield Claim(
                node.claim,
                task.owner,
                None,
                written_at,
                "node",
                node.label,
                holds_up=held_up,
                terms=_TERMS,
                basis=basis,
            )

    def _verdict(
        self, name: str, owner: str, lead: Session | None, sessions: dict[str, Session]
    ) -> ByWord:
        """An owner is only a name: no pid, time or expiry is stored with it."""
        team = self._teams[name].value if name in self._teams else None
        member = (
            next((each for each in team.members if owner in (each.name, each.agent_id)), None)
            if team
            else None
        )
        if team and team.members and member is None:
            return ByWord("dead", f"{owner} is no longer in the team")
        if lead is None or lead.state == "unknown":
            return ByWord("unknown", "the state of its session is not known")
        if (
            lead.state == "ended"
            and team
            and any(each.state != "ended" for each in sessions.values())
        ):
            return ByWord(
                "unknown",
                f"session {lead.id[:8]} has ended, but a live one may have resumed its team",
            )
        if lead.state == "ended":
            return ByWord("dead", f"session {lead.id[:8]} has ended")
        if team and member and member.agent_id != team.lead_agent_id:
            return ByWord(
                "unknown",
                f"the team's lead is {lead.state}; a teammate cannot be tied to a process",
            )
        return ByWord("alive", f"session {lead.id[:8]} is {lead.state}")

    def detail(self, run_id: str, section: str) -> Detail:
        found = self._tasks(run_id.removeprefix("tasks/")).get(section.removeprefix("node:"))
        return (
            Detail(
                (fields("", ("owner", found[0].owner)), prose("Description", found[0].description))
            )
            if found
            else Detail()
        )
