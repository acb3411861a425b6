"""Claude Code's registrations, jobs, teams and task lists, joined to its conversations."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from collab_tui.model.records import ByPid, Detail, Key, Record, Run
from collab_tui.sources.base import Changed, Watch
from collab_tui.sources.hosts import HostType, entries
from collab_tui.sources.hosts.claude import schedules, states, teammates, workflows
from collab_tui.sources.hosts.claude.jobs import JOB, Job
from collab_tui.sources.hosts.claude.names import is_made_from_a_prompt
from collab_tui.sources.hosts.claude.paths import slug
from collab_tui.sources.hosts.claude.registry import Registered, Registry
from collab_tui.sources.hosts.claude.tasks import TaskLists
from collab_tui.sources.hosts.claude.teammates import Teammates
from collab_tui.sources.hosts.claude.teams import Teams
from collab_tui.sources.hosts.host import POLL, Description, Observer
from collab_tui.sources.hosts.states import Status
from collab_tui.sources.hosts.subfolders import FilePerSubfolder
from collab_tui.sources.hosts.threads import Conversation, Threads
from collab_tui.system.processes import NamedProcesses, Process

_REGISTERS_WITHIN = 5.0


class ClaudeObserver(Observer):
    project_files = schedules.DurableSchedules()

    def __init__(self, kind: HostType, basis: ByPid, threads: Threads) -> None:
        super().__init__(kind, basis, threads)
        self._registry = Registry(self.home, basis)
        self._job_files = FilePerSubfolder(self.home / "jobs", "state.json", JOB)
        self._jobs: dict[str, tuple[str, Job]] = {}
        self._teams = Teams(self.home, kind.variable, self.uses_our_home)
        self._tasks = TaskLists(self.home)
        self._processes = NamedProcesses("claude", [kind.variable])
        self._unregistered: dict[str, Process] = {}
        self._once_registered: set[int] = set()
        """An exiting process removes its file before it has gone."""
        self._unread_pids: set[int] = set()
        self._list_owners: dict[str, str] = {}
        self._folders: dict[str, tuple[Path, ...]] = {}
        """For each live conversation, the folders whose files can change it."""
        self._looked_at = 0.0

    def look(self, changed: Changed, grown: set[str], now: float) -> set[str]:
        before = self._registry.exists, self._unread_pids
        due = self._registry.refresh(changed)
        self._unread_pids = self._registry.unread_pids
        if before != (self._registry.exists, self._unread_pids):
            due.update(self.threads.names())
        if jobs := self._job_files.refresh(changed):
            due.update(job.session_id for job in jobs if job.session_id)
            self._jobs = {it.session_id: (name, it) for name, it in self._job_files.values.items()}
        due |= self._teams.refresh(changed, self._live_sessions())
        self._name_team_leads(bool(due or grown))
        due.update(filter(None, map(self._owner_of_list, self._tasks.refresh(changed))))
        due.update(self._named_by_side_files(changed))
        if not changed or due:
            due |= self._find_unregistered(changed is None, now)
        if not changed:
            self._looked_at = now
        unplaced = [*self._job_files.problems, *self._teams.configs.problems]
        self.problems = self._registry.problems + [("", each) for each in unplaced]
        return due

    def open_threads(self) -> Iterable[str]:
        jobs = (name for name, (_, job) in self._jobs.items() if name and not job.is_over)
        return (*self._registry.by_session, *jobs, *self._unregistered)

    def watched(self) -> Watch:
        jobs = self._job_files.files.items()
        paths = (
            self._registry.folder,
            self._job_files.folder,
            self._teams.configs.folder,
            self._tasks.folder,
            *(it.path.parent for _, it in jobs if it.value is None or it.value.state != "stopped"),
            *(it.path.parent for it in self._teams.configs.files.values()),
            *(folder for folders in self._folders.values() for folder in folders),
        )
        pids = frozenset([*self._registry.pids, *self._teams.pids.values()])
        return Watch(paths, pids, self._looked_at + POLL)

    def detail(self, key: Key, section: str) -> Detail:
        return self._tasks.detail(key[1], section) if key[0] == "runs" else Detail()

    def _live_sessions(self) -> set[str]:
        sessions = self._registry.by_session.items()
        return {name for name, registered in sessions if any(it.is_alive for it in registered)}

    def _name_team_leads(self, is_worth_a_search: bool) -> None:
        """A team's folder goes when its lead exits, but its name begins like the lead's id."""
        for name, team in self._teams.configs.values.items():
            if team.lead_session_id:
                self.threads.add_alias(name, team.lead_session_id)
                self._list_owners[name] = team.lead_session_id
        for name in self.threads.unresolved_aliases() if is_worth_a_search else ():
            if name.startswith("session-") and (lead := self._owner_of_list(name)):
                self.threads.add_alias(name, lead)

    def _owner_of_list(self, name: str) -> str:
        """The session that a task list or a team is named after, or that leads it."""
        if name not in self._list_owners and name.startswith("session-"):
            start = name.removeprefix("session-")
            known = (*self._registry.by_session, *self.threads.names())
            leads = [it for it in known if it.startswith(start) and "/" not in it]
            if start and leads:
                self._list_owners[name] = leads[0]
        return self._list_owners.get(name, "" if name.startswith("session-") else name)

    def _named_by_side_files(self, changed: Changed) -> Iterator[str]:
        """A subagent's meta file and a workflow's files lie in their session's own folder."""
        root = f"{self.home / 'projects'}{os.sep}"
        for path in map(str, changed or ()):
            parts = path.removeprefix(root).split(os.sep)
            if path.startswith(root) and len(parts) > 2:
                yield parts[1]

    def _find_unregistered(self, afresh: bool, now: float) -> set[str]:
        """A Claude Code that is still asking whether to trust its folder has no file yet."""
        before, found = (
            self._unregistered,
            [] if self.basis.unverifiable_reason else self._processes.find(afresh),
        )
        self._once_registered &= {process.pid for process in found}
        self._once_registered |= self._registry.pids
        known = self._once_registered | self._unread_pids
        self._unregistered = {
            f"pid-{process.pid}": process
            for process in found
            if process.pid not in known
            and now - process.started_at > _REGISTERS_WITHIN
            and _is_plain_interactive(process)
            and self.uses_our_home(process)
        }
        return before.keys() ^ self._unregistered.keys()

    def describe(self, conversation: Conversation, now: float) -> Description | None:
        root = conversation.id
        self._folders.pop(root, None)
        if process := self._unregistered.get(root):
            return Description(self._before_registration(process), process.folder)
        by_session = self._registry.by_session
        registered = [
            each for thread in conversation.threads for each in by_session.get(thread, ())
        ]
        job_id, job = self._jobs.get(root, ("", None))
        if not (registered or conversation.transcripts or (job and not job.is_over)):
            return None
        live = next((each for each in registered if each.is_alive), None)
        team = (
            teammates.by_state(conversation, self._teams, now)
            if live
            else Teammates([], [], [], [])
        )
        signs = states.Signs(
            processes=registered,
            job=job,
            job_id=job_id,
            has_registry=self._registry.exists,
            working_teammates=[member.name for member in (*team.working, *team.starting)],
            has_only_idle_teammates=bool(team.idle or team.gone) and not team.died,
            has_a_dead_teammate=bool(team.died),
            teammate_pids=[self._teams.pids[member.agent_id] for member in team.working],
            has_unread_registration=bool(self._unread_pids),
        )
        status = states.judge(conversation, signs, now)
        if status.reason == "exited" and not conversation.transcripts:
            return None  # it was never prompted
        if team.starting:
            status = status._replace(recheck_at=now + POLL)
        latest = live or max(registered, key=lambda each: each.opened_at, default=None)
        title = _title(conversation, latest, job)
        folder = live.entry.cwd if live else ""
        if not conversation.main:
            folder = latest.entry.cwd if latest else job.cwd if job else ""
        records = tuple(self._records(conversation, title, status, live, team, now))
        if live:
            self._folders[root] = self._folders_of(conversation, live)
        return Description(status, folder, title, records)

    def _before_registration(self, process: Process) -> Status:
        if not self._registry.exists and self.threads.files:
            return Status("unknown", "", "this Claude Code registers no processes", pid=process.pid)
        evidence = f"pid {process.pid} has not registered: inferred to be at a start-up dialog"
        return Status("waiting", "dialog", evidence, process.started_at, process.pid)

    def _records(
        self,
        conversation: Conversation,
        title: str,
        status: Status,
        live: Registered | None,
        team: Teammates,
        now: float,
    ) -> Iterator[Record]:
        root, teams = conversation.id, self._teams.led_by(conversation.threads)
        title = title or entries.unnamed(self.kind.name, root)
        if team.died:
            yield teammates.death_alert(root, title, team.died)
        is_driven = status.state != "ended"
        for name in self._lists_of(conversation):
            is_own = name.startswith("session-") or name in conversation.threads
            like = Run(
                id="",
                name=f"tasks of {title}" if is_own else name,
                status="running" if is_driven else "paused",
                session=root,
            )
            verdict_of = partial(
                teammates.verdict_on,
                team=teams.get(name),
                teammates=team,
                session_id=root,
                status=status,
            )
            yield from self._tasks.records(name, like, verdict_of)
        yield from workflows.runs(conversation, live.opened_at if live else None)
        main = states.summary_of(conversation)
        if live and main:
            yield from schedules.of_session(root, title, main, live.opened_at, now)

    def _lists_of(self, conversation: Conversation) -> list[str]:
        if not self._tasks.names:
            return []
        sessions = [thread for thread in conversation.threads if "/" not in thread]
        led = [name for name, lead in self._list_owners.items() if lead in sessions]
        named = {*sessions, *led, *(f"session-{it[:8]}" for it in sessions)}
        return sorted(named & self._tasks.names)

    def _folders_of(self, conversation: Conversation, live: Registered) -> tuple[Path, ...]:
        main = conversation.main
        project = Path(main.path).parent if main else self.home / "projects" / slug(live.entry.cwd)
        own = project / conversation.id
        return (
            project,
            *(own / name for name in ("subagents", "subagents/model-calls", "subagents/workflows")),
            own / "workflows",
            *workflows.folders_of(conversation),
            *self._new_workflows(conversation, own),
            *(self._tasks.folder / name for name in self._lists_of(conversation)),
        )

    def _new_workflows(self, conversation: Conversation, own: Path) -> list[Path]:
        main = states.summary_of(conversation)
        names = list(main.workflow_names)[-5:] if main else []
        return [own / "subagents/workflows" / name for name in names if name.isprintable()]


def _title(conversation: Conversation, latest: Registered | None, job: Job | None) -> str:
    """A name that Claude Code derives from the folder is the last resort."""
    recorded = conversation.main.summary.title if conversation.main else ""
    if latest and latest.name and (latest.entry.name_source != "derived" or not recorded):
        return latest.name
    return recorded or (
        job.name if job and job.name_source and not is_made_from_a_prompt(job.name) else ""
    )


def _is_plain_interactive(process: Process) -> bool:
    """Its subcommands, its print mode and its teammates register late or never."""
    words = process.arguments[1:]
    has_a_subcommand = bool(words) and not words[0].startswith("-") and " " not in words[0]
    others = {"-p", "--print", "--bg", "--agent-id", "--help", "-h", "--version", "-v"}
    return bool(process.terminal) and not has_a_subcommand and others.isdisjoint(words)
