"""Codex's holders, terminals and thread names, joined to its conversations.

Its daemon could tell each thread's state, but connecting to it changes what the user's sessions
send and record. So it is never asked.
"""

import os
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from pathlib import Path

from msgspec import Struct

from collab_tui.model.attention import NEEDS_YOU_FOR
from collab_tui.model.records import ByPid
from collab_tui.model.verdict import Probe, judge_pid
from collab_tui.sources.base import Changed, Watch, problem
from collab_tui.sources.hosts import HostType
from collab_tui.sources.hosts import states as shared_states
from collab_tui.sources.hosts.codex import holders, states, terminals
from collab_tui.sources.hosts.codex.holders import Holder
from collab_tui.sources.hosts.codex.parser import CodexSummary
from collab_tui.sources.hosts.codex.terminals import Terminal
from collab_tui.sources.hosts.decoding import Decoder, is_whole
from collab_tui.sources.hosts.host import POLL, Description, Observer
from collab_tui.sources.hosts.states import Status
from collab_tui.sources.hosts.threads import Conversation, Threads
from collab_tui.sources.hosts.transcript import Transcript
from collab_tui.system import container, files, processes
from collab_tui.system.processes import NamedProcesses, Process
from collab_tui.system.tail import Tail
from collab_tui.system.tmux import Panes
from collab_tui.wording import verdicts

_LOCKS_WITHIN = 5.0
"""A terminal that has no lock by then is an older Codex, or is at a dialog."""


class _Naming(Struct):
    id: str = ""
    thread_name: str = ""


_NAMINGS = Decoder(_Naming)


class CodexObserver(Observer):
    def __init__(self, kind: HostType, basis: ByPid, threads: Threads) -> None:
        super().__init__(kind, basis, threads)
        self._namings = Tail(self.home / "session_index.jsonl", complete=is_whole)
        self._names: dict[str, str] = {}
        self._named_processes = NamedProcesses("codex", [kind.variable])
        self._processes: list[Process] = []
        self._holders: dict[str, Holder] = {}
        self._seen_held: set[str] = set()
        self._resumed: dict[str, float] = {}
        """By conversation, when its last resume was seen. Codex records one nowhere."""
        self._stopped: set[int] = set()
        self._fresh: dict[str, Terminal] = {}
        """The terminals that have no rollout yet, by their thread if that is known."""
        self._panes = Panes()
        self._looked_at = 0.0

    def look(self, changed: Changed, grown: set[str], now: float) -> set[str]:
        self._panes = Panes()
        due = self._read_names()
        if not changed:
            self._looked_at = now
        if self.basis.unverifiable_reason:
            return due
        locks_changed = any(path.parent.name == holders.LOCKS for path in changed or ())
        must_search = changed is None or locks_changed or not grown <= self._holders.keys()
        if changed and not must_search:
            return due
        before = self._processes
        self._processes = [
            each for each in self._named_processes.find(changed is None) if self.uses_our_home(each)
        ]
        run_states = {it.pid: processes.run_state(it.pid) for it in self._holders.values()}
        if must_search or self._processes != before or "gone" in run_states.values():
            due |= self._find_holders(now)
        stopped = {
            it.pid for it in self._holders.values() if processes.run_state(it.pid) == "stopped"
        }
        due.update(name for name, it in self._holders.items() if it.pid in stopped ^ self._stopped)
        self._stopped = stopped
        if self._processes != before:
            due.update(self._holders)
        if due or self._processes != before or self._has_a_new_terminal(now):
            due |= self._find_fresh(now)
        return due

    def open_threads(self) -> Iterable[str]:
        return (*self._holders, *self._fresh)

    def watched(self) -> Watch:
        held = filter(None, map(self.threads.current_file, self._holders))
        paths = (
            self.home / holders.LOCKS,
            self._namings.path,
            self.home / f"sessions/{date.today():%Y/%m/%d}",
            *(Path(each.path).parent for each in held),
        )
        pids = [*(it.pid for it in self._holders.values()), *(it.pid for it in self._processes)]
        return Watch(paths, frozenset(pids), self._looked_at + POLL)

    def _read_names(self) -> set[str]:
        renamed = set()
        self.problems = []
        try:
            for lines in self._namings.read() if self._namings.changed() else ():
                for naming in _NAMINGS.each(lines):
                    self._names[naming.id] = naming.thread_name[:200]
                    renamed.add(naming.id)
        except files.Unreadable as error:
            self.problems = [("", problem(error))]
        return renamed

    def _find_holders(self, now: float) -> set[str]:
        """Returns the threads whose holder has changed."""
        before = self._holders
        among = {it.pid for it in before.values()} | {it.pid for it in self._processes}
        found = holders.find(self.home, among)
        if sys.platform == "linux" and self._may_have_other_holders(found, now):
            found = holders.find(self.home, among.union(processes.all_pids()))
        self._holders = found
        self._seen_held.update(found)
        return {
            name for name in before.keys() | found.keys() if before.get(name) != found.get(name)
        }

    def _may_have_other_holders(self, found: dict[str, Holder], now: float) -> bool:
        """Whether to look through every process: a program of another name can embed Codex."""
        locks = files.names_in(self.home / holders.LOCKS)
        if any(name.removesuffix(".lock") not in found for name in locks):
            return True
        return any(
            now - each.modified_at < NEEDS_YOU_FOR
            and each.name.thread not in found
            and not _summary(each).is_modern
            for each in self.threads.files.values()
        )

    def _has_a_new_terminal(self, now: float) -> bool:
        return any(now - each.started_at < _LOCKS_WITHIN + 2 * POLL for each in self._processes)

    def _terminals(self) -> list[Terminal]:
        shown = filter(terminals.is_terminal, self._processes)
        return [Terminal(process, self._panes.of(process)) for process in shown]

    def _find_fresh(self, now: float) -> set[str]:
        """A thread has a lock from the launch on, but no rollout until its first prompt."""
        before, self._fresh = self._fresh, {}
        in_use: Counter[str | int] = Counter()
        spare = []
        for name, holder in sorted(self._holders.items(), key=lambda each: each[1].since):
            if (rollout := self.threads.current_file(name)) is None:
                spare.append(name)
            elif not rollout.summary.parent:
                in_use.update([rollout.summary.folder, holder.pid])
        is_terminal = {each.pid for each in filter(terminals.is_terminal, self._processes)}
        if not spare and sum(in_use[it] for it in in_use if isinstance(it, str)) >= len(
            is_terminal
        ):
            return set(before)
        # Those that show a thread come first, and the newest of the rest gets the newest lock.
        fresh = []
        for each in sorted(
            self._terminals(), key=lambda it: (it.shows_no_thread, it.process.started_at)
        ):
            has_spare = spare and each.shows_no_thread
            if not has_spare and (in_use[each.process.pid] or in_use[each.folder] > 0):
                in_use[each.folder] -= 1
            elif each.shows_no_thread or " | " not in each.title:
                fresh.append(each)
        for each in reversed(fresh):
            pid = each.process.pid
            own = [it for it in spare if self._holders[it].pid == pid]
            own = own or [it for it in spare if self._holders[it].pid not in is_terminal]
            if own:
                spare.remove(own[-1])
                self._fresh[own[-1]] = each
            elif now - each.process.started_at > _LOCKS_WITHIN:
                self._fresh[f"pid-{pid}"] = each
        return before.keys() | self._fresh.keys()

    def describe(self, conversation: Conversation, now: float) -> Description | None:
        root, title = conversation.id, self._names.get(conversation.id, "")
        if not conversation.transcripts:
            if (terminal := self._fresh.get(root)) is None:
                return None
            status = shared_states.between_turns(None, terminal.process.started_at)
            pid = self._holders[root].pid if root in self._holders else terminal.process.pid
            status = status._replace(pid=pid, place=_place([terminal]))
            return Description(status, terminal.folder, title)
        held = [it for it in conversation.transcripts if it.name.thread in self._holders]
        if self.basis.unverifiable_reason:
            return Description(Status("unknown", "", self.basis.unverifiable_reason), title=title)
        if held:
            return Description(self._live(conversation, held, title, now), title=title)
        is_archived = _is_archived(conversation.transcripts[0])
        return Description(self._not_held(conversation), title=title, can_resume=not is_archived)

    def _live(
        self, conversation: Conversation, held: list[Transcript], title: str, now: float
    ) -> Status:
        first, holder = _summary(held[0]), self._holders[held[0].name.thread]
        if holder.since > first.active_at:
            self._resumed[conversation.id] = holder.since
        own = [it for it in self._processes if it.pid == holder.pid and terminals.is_terminal(it)]
        is_resting = all(it.summary.turn == "done" and not _summary(it).has_plan for it in held)
        showing = [] if is_resting else self._showing(own, title, first.folder)
        found = []
        for each in held:
            own_holder = self._holders[each.name.thread].of_a_rollout(each.modified_at)
            status = states.of_thread(_summary(each), own_holder, showing, now)
            if each is conversation.main:
                found.append(status)
            elif status.state == "busy":
                evidence = "its own turn is over, and subagents are at work"
                found.append(status._replace(reason="subagents", evidence=evidence))
            elif status.reason in ("permission", "question"):
                found.append(status._replace(evidence=f"{status.evidence} (a subagent)"))
        if not found:
            found = [shared_states.between_turns(first, holder.since)]
        status = shared_states.most_urgent(found)
        if holder.pid in self._stopped and (
            status.state == "busy" or status.reason in ("permission", "question")
        ):
            evidence = "it was stopped by a signal in mid-turn"
            status = Status("waiting", "suspended", evidence, status.since_at)
        status = status._replace(
            evidence=f"pid {holder.pid}: {status.evidence}", pid=holder.pid, place=_place(showing)
        )
        if status.state != "busy":
            return status
        return shared_states.unless_stuck(
            status, conversation.written_at, "" if own else first.folder, now
        )

    def _showing(self, own: list[Process], title: str, folder: str) -> list[Terminal]:
        if own:
            return [Terminal(own[0], self._panes.of(own[0]))]
        holding = {holder.pid for holder in self._holders.values()}
        clients = (each for each in self._terminals() if each.process.pid not in holding)
        return [each for each in clients if each.may_show(title, folder)]

    def _not_held(self, conversation: Conversation) -> Status:
        first = conversation.transcripts[0]
        main = first.summary if conversation.main else None
        if _is_archived(first):
            return Status("ended", "exited", "it is archived", first.summary.active_at or None)
        if doubt := self._why_a_holder_could_be_hidden(first):
            return Status("unknown", "", doubt)
        if self._resumed.get(conversation.id, 0) > conversation.written_at:
            evidence = "it was resumed, and has since been closed with no new turn"
            return Status("ended", "exited", evidence, first.summary.active_at or None)
        began_at = shared_states.last_turn_began(main)
        parts = [it.summary for it in conversation.parts if it.modified_at >= began_at]
        parts = [it for it in parts if it.active_at >= began_at]
        return shared_states.after_its_end(main, parts, "no process holds it")

    def _why_a_holder_could_be_hidden(self, rollout: Transcript) -> str:
        thread = rollout.name.thread
        if container.ours() is None or thread in self._seen_held:
            return ""
        with suppress(files.Unreadable):
            lock = self.home / holders.LOCKS / f"{thread}.lock"
            if _summary(rollout).is_modern and not files.exists(lock):
                return ""
        probe = Probe(exists=False, our_container=container.ours())
        judgement = judge_pid(self.basis, probe, rollout.modified_at)
        return verdicts.evidence(judgement) if judgement.verdict == "unknown" else ""


def _is_archived(rollout: Transcript) -> bool:
    return f"{os.sep}archived_sessions{os.sep}" in rollout.path


def _summary(rollout: Transcript) -> CodexSummary:
    summary = rollout.summary
    assert isinstance(summary, CodexSummary)
    return summary


def _place(showing: list[Terminal]) -> str:
    panes = [each.pane.name for each in showing if each.pane]
    return f"tmux pane {' or '.join(panes[:3])}" if panes else ""
