"""Reading Codex's rollouts for one project. No conversation text is kept."""

import os
from collections.abc import Iterator
from pathlib import Path

from collab_tui.model.records import Panel, Session, SessionState
from collab_tui.model.target import Target
from collab_tui.model.text import plural
from collab_tui.sources import codex
from collab_tui.sources.base import Changed, Part, Watch, problem
from collab_tui.sources.codex.events import Events, Rollout
from collab_tui.sources.transcripts.projects import Project, opening
from collab_tui.sources.transcripts.reading import Described, Transcript, TranscriptSource
from collab_tui.system import files, pids

_NEWS_FOR = 7 * 86400
"""Rollouts stay for ever, so one that stopped in mid-turn is reported only for so long."""


class CodexSource(TranscriptSource):
    host = "codex"
    resume = "codex", "resume"

    def __init__(self, target: Target) -> None:
        super().__init__()
        self._folder = target.path or Path()
        self._doubt = pids.basis(target, codex.home()).doubt
        self._project = Project(self._folder)
        self._events = Events()
        self._parents: dict[str, str] = {}
        self._writers: dict[str, int] = {}
        self._folders: dict[str, Path] = {}
        self._compressed = 0

    def watched(self) -> Watch:
        return Watch(
            (codex.todays_folder(), *self._folders.values()), frozenset(self._writers.values())
        )

    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        named = [
            str(path)
            for path in changed or ()
            if path.name.startswith("rollout-") and path.suffix == ".jsonl"
        ]
        if changed is None or any(not files.exists(path) for path in named):
            self._project, found = Project(self._folder), codex.rollouts()
            self._compressed = sum(
                name.endswith(".zst") and name[:-4] not in found for name in found
            )
            named = [path for path in found.values() if path.endswith(".jsonl")] + list(
                self.transcripts
            )
        for path in named:
            self._consider(path)
        due = [
            path
            for path in dict.fromkeys(named)
            if path in self.transcripts and self.transcripts[path].tail.changed()
        ]
        yield from self.follow(due)
        self._find_writers(due)
        live = {self.transcripts[p].session for p in self._writers if p in self.transcripts}
        for name in self.outdated(live):
            self.tally.rename(name, f"codex {name[:8]}")
        yield from self.tally.parts()
        yield from self.session_parts(live, lambda name: self._session(name, now))
        note = f"{plural(self._compressed, 'compressed rollout')} on this machine are not read"
        lacking = Panel("codex", "Cost", "Codex", note, "warn")
        yield Part("/compressed", (lacking,) if self._compressed and self.transcripts else ())

    def _consider(self, path: str) -> None:
        if path in self.transcripts:
            return
        try:
            self.faults.pop(path, None)
            head = opening(path)
        except files.Unreadable as error:
            self.faults[path] = problem(error)
            return
        name, spawner = head.get("id") or os.path.basename(path)[:-6], head.get("parent_thread_id")
        if head.get("cwd", "") in self._project:
            if parent := spawner or head.get("forked_from_id"):
                self._parents[name] = parent
            self.add(Rollout(path, spawner or name, name if spawner else "", head["cwd"]))
            if (folder := os.path.dirname(path)) not in self._folders:
                self._folders[folder] = Path(folder)

    def _family(self, name: str) -> str:
        for _ in self._parents:  # bounded, in case they form a cycle
            if name not in self._parents:
                break
            name = self._parents[name]
        return name

    def take(self, transcript: Transcript, chunk: bytes) -> None:
        assert isinstance(transcript, Rollout)
        self._events.take(
            transcript, self._family(transcript.subagent or transcript.session), chunk, self.tally
        )

    def forget_counts(self) -> None:
        self._events = Events()

    def _find_writers(self, grown: list[str]) -> None:
        """A rollout has no pid, but its process keeps it open. Only a new one takes a search."""
        if self._doubt:
            return
        known = set(self._writers.values())
        if known or grown:
            search = not self._writers.keys() >= set(grown)
            writers = pids.writers(codex.home(), "codex", None if search else known)
            self._writers = {
                p: writers[real]
                for p in ({*self._writers, *grown} if writers else ())
                if (real := os.path.realpath(p)) in writers
            }

    def _session(self, name: str, now: float) -> Described:
        group = self.by_session[name]
        main = next((each for each in group if not each.subagent), group[0])
        pid, working = (
            self._writers.get(main.path),
            isinstance(main, Rollout) and main.working,
        )
        state: SessionState = (
            "unknown" if self._doubt else "ended" if pid is None else "busy" if working else "idle"
        )
        evidence = self._doubt or (
            f"pid {pid} has its rollout open" if pid else "no process has its rollout open"
        )
        if state == "busy":
            evidence += "; Codex does not record a wait for approval"
        died = state == "ended" and working and now - (main.tail.modified_at or 0) < _NEWS_FOR
        return self.described(Session(name, "", state, evidence), died)
