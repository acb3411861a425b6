"""Reading Claude Code's folder for one project. No conversation text is kept."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from collab_tui.model.records import Detail, Key, Session
from collab_tui.model.target import Target
from collab_tui.sources import claude
from collab_tui.sources.base import SHOW, Changed, Part, Watch, problem
from collab_tui.sources.claude.messages import Messages
from collab_tui.sources.claude.processes import Judged, Registration, judged
from collab_tui.sources.claude.tasks import TaskLists
from collab_tui.sources.kept import Kept
from collab_tui.sources.parsing import CamelModel, Loose, parse, parser
from collab_tui.sources.transcripts.projects import Project, opening
from collab_tui.sources.transcripts.reading import Described, Transcript, TranscriptSource
from collab_tui.system import files, pids


class _Subagent(CamelModel):
    agent_type: Loose[str] = ""


class ClaudeSource(TranscriptSource):
    host = "claude"
    resume = "claude", "--resume"

    def __init__(self, target: Target) -> None:
        super().__init__()
        self._folder, self._home = target.path or Path(), claude.home()
        self._doubt = pids.basis(target, self._home).doubt
        self._project = Project(self._folder)
        self._folders: list[Path] = []
        self._registrations: dict[Path, Kept[Registration]] = {}
        self._processes: dict[str, Judged] = {}
        self._registers = False
        self._messages = Messages()
        self._tasks = TaskLists(self._home)

    def watched(self) -> Watch:
        live = {name: each.live_pid for name, each in self._processes.items() if each.live_pid}
        mains = [
            each.tail.path
            for name in live
            for each in self.by_session.get(name, ())
            if not each.subagent
        ]
        subagents = [path.with_suffix("") / "subagents" for path in mains]
        paths = (
            self._home / "sessions",
            *claude.transcript_roots(),
            *self._folders,
            *subagents,
            *self._tasks.folders,
        )
        return Watch(paths, frozenset(live.values()))

    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        first, roots = not self._folders and not self._processes, claude.transcript_roots()
        named = [str(path) for path in changed or () if path.suffix == ".jsonl"]
        if changed is None:
            self._project = Project(self._folder)
        yield self._judge_processes(changed)
        if first and self._processes:
            yield from (*self._sessions(changed), SHOW)
        if changed is None or any(path.parent in roots for path in changed):
            self._folders = claude.candidates(self._project)
            named = [*self._listing(), *self.transcripts]
        for path in named:
            self._consider(path)
        if first:
            yield from (*self._sessions(changed), SHOW)
        yield from self.follow(dict.fromkeys(filter(self.transcripts.__contains__, named)))
        for name in self.outdated(self._processes) & self.by_session.keys():
            title = self._processes[name].session.title if name in self._processes else ""
            self.tally.rename(name, title or f"claude {name[:8]}")
            for each in self.by_session[name]:
                if each.subagent and each.subagent not in self.tally.names:
                    self.tally.names[each.subagent] = f"{_kind_of(each)} of {name[:8]}"
        yield from self.tally.parts()
        yield from self._sessions(changed)

    def _judge_processes(self, changed: Changed) -> Part:
        known = self._registrations
        self._registrations = {
            path: known.get(path) or Kept(path, parser(Registration), files.MIB)
            for path in claude.session_files()
        }
        self._processes, probe, faults = {}, pids.Prober(), []
        for path, kept in self._registrations.items():
            kept.refresh(changed)
            entry = kept.value
            ours = entry and (
                entry.cwd in self._project or f"{entry.session_id}" in self.tally.names
            )
            faults += [kept.problem] if kept.problem and (ours or not entry) else []
            if entry and ours:
                found = judged(entry, path, kept.modified_at, self._doubt, probe)
                rival = self._processes.get(found.session.id)
                if (
                    rival is None or rival.session.state == "ended"
                ):  # a resumed session leaves a dead file
                    self._processes[found.session.id] = found
        return Part("/registrations", tuple(faults))

    def _listing(self) -> Iterator[str]:
        """Each session's transcript, before those of its subagents."""
        for folder in filter(files.is_folder, self._folders):
            names = sorted(files.names_in(folder))
            yield from (f"{folder}{os.sep}{name}" for name in names if name.endswith(".jsonl"))
            for inner in (
                os.path.join(folder, name, "subagents") for name in names if "." not in name
            ):
                found = files.names_in(inner) if files.is_folder(inner) else ()
                yield from (
                    f"{inner}{os.sep}{name}" for name in sorted(found) if name.endswith(".jsonl")
                )

    def _consider(self, path: str) -> None:
        """Follow a transcript if it is this project's."""
        if path in self.transcripts:
            return
        folder, name = os.path.split(path[: -len(".jsonl")])
        session, subagent = name, ""
        if os.path.basename(folder) == "subagents":
            folder, session = os.path.split(os.path.dirname(folder))
            subagent = f"{session}/{name}"
        parent = self.transcripts.get(os.path.join(folder, f"{session}.jsonl"))
        try:
            self.faults.pop(path, None)
            cwd = parent.folder if parent else opening(path).get("cwd", "")
        except files.Unreadable as error:
            self.faults[path] = problem(error)
            return
        if parent or cwd in self._project or (not cwd and session in self._processes):
            self.add(Transcript(path, session, subagent, cwd))

    def take(self, transcript: Transcript, chunk: bytes) -> None:
        self._messages.take(transcript, chunk, self.tally)

    def forget_counts(self) -> None:
        self._messages = Messages()

    def _sessions(self, changed: Changed) -> Iterator[Part]:
        if self._registers != (registers := files.is_folder(self._home / "sessions")):
            self._registers = registers
            self.outdate_all()
        yield from self.session_parts(self._processes.keys(), self._session)
        sessions = {name: it[0] for name, it in self.shown.items() if isinstance(it[0], Session)}
        yield from self._tasks.parts(changed, self._project, sessions)

    def _session(self, name: str) -> Described:
        if process := self._processes.get(name):
            return self.described(process.session, process.died_busy)
        if self._registers:
            return self.described(Session(name, "", "ended", "no process is registered for it"))
        return self.described(
            Session(name, "", "unknown", "this Claude Code registers no processes")
        )

    def detail(self, key: Key, section: str) -> Detail:
        return self._tasks.detail(key[1], section) if key[0] == "runs" else Detail()


def _kind_of(subagent: Transcript) -> str:
    """Its description is left alone, since that is conversation text."""
    path = subagent.tail.path.with_suffix(".meta.json")
    with suppress(FileNotFoundError, files.Unreadable):
        return (
            parse(_Subagent, files.read(path, files.MIB)[0], path).agent_type
            or subagent.tail.path.stem
        )
    return subagent.tail.path.stem
