"""The review queue. Its inbox holds even a private proposal's text in the plain."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from collab_tui.model.records import Command, Panel, Problem, Proposal, Record
from collab_tui.model.times import parse_time
from collab_tui.sources.base import problem
from collab_tui.sources.memory_graph.nodes import READABLE, SEARCHED, sensitivity_of
from collab_tui.sources.parsing import Count, Loose, Model, each_line, is_json
from collab_tui.system.files import Unreadable
from collab_tui.system.tail import Tail

_CLOSED = ("accepted", "rejected", "noop")
"""`needs_reapproval` is still open, although its decision reads `reject`."""


_ACTIONS = {"B": "merge", "C": "rewrite", "D": "delete"}
"""Upstream's letters for what a mutation does to an existing node."""


class _Mutation(Model):
    action: Loose[str] = ""
    reason: Loose[str] = ""


class _Extra(Model):
    sensitivity: Any = None
    mutation: Loose[_Mutation | None] = None


class _Proposed(Model):
    pid: str
    t: Any = None
    id: Loose[str] = ""
    kind: Loose[str] = ""
    content: Loose[str] = ""
    actor: Loose[str] = ""
    extra: Loose[_Extra | None] = None

    @property
    def readable(self) -> bool:
        return sensitivity_of(self.extra and self.extra.sensitivity) in READABLE

    @property
    def mutation(self) -> _Mutation:
        return (self.extra and self.extra.mutation) or _Mutation()

    @property
    def action(self) -> str:
        """What accepting does to an existing node. It is empty for an ordinary proposal."""
        if self.kind != "mutation":
            return ""
        return _ACTIONS.get(self.mutation.action.strip().upper(), "change")


class _Decided(Model):
    pid: str
    status: str
    round: Loose[Count] = 0
    issues: Loose[tuple[str, ...]] = ()


class Review:
    def __init__(self, root: Path) -> None:
        self.folder = root / "hippocampus"
        self._root = root
        self._inbox = Tail(self.folder / "inbox.jsonl", complete=is_json)
        self._decisions = Tail(self.folder / "decisions.jsonl", complete=is_json)
        self._proposed: dict[str, _Proposed] = {}
        self._decided: dict[str, _Decided] = {}

    def refresh(self) -> Problem | None:
        """Both files only grow, so nothing that was read is dropped."""
        try:
            self._read()
        except Unreadable as error:
            return problem(error)
        return None

    def _read(self) -> None:
        for tail in filter(Tail.changed, (self._decisions, self._inbox)):
            if os.path.islink(tail.path) or os.path.islink(self.folder):
                raise Unreadable(tail.path, "a link, which is not followed")
            for chunk in tail.read():
                if tail is self._inbox:
                    for it in each_line(_Proposed, chunk.splitlines()):
                        it.content = it.content[: SEARCHED * 4] if it.readable else ""
                        it.mutation.reason = it.mutation.reason[:SEARCHED] if it.readable else ""
                        self._proposed[it.pid] = it
                else:
                    self._decided |= {it.pid: it for it in each_line(_Decided, chunk.splitlines())}

    def records(self, is_hidden: Callable[[str], bool]) -> Iterator[Record]:
        closed = 0
        for name, it in self._proposed.items():
            last = self._decided.get(name) or _Decided(pid=name, status="pending")
            if last.status in _CLOSED:
                closed += 1
                continue
            proposal = Proposal(
                id=name,
                status=last.status,
                hidden=True,
                round=last.round,
                created_at=parse_time(it.t),
                commands=self._commands(name, last.status, it.action),
                action=it.action,
            )
            if it.readable and not is_hidden(it.id):
                proposal = proposal._replace(
                    hidden=False,
                    target=it.id,
                    author=it.actor,
                    text=it.content,
                    issues=last.issues,
                    reason=it.mutation.reason,
                )
            yield proposal
        if self._proposed:
            counts = f"{len(self._proposed) - closed} open, {closed} closed"
            yield Panel("review", "Proposals", "Review queue", counts, "muted", order=150)

    def _commands(self, name: str, status: str, action: str) -> tuple[Command, ...]:
        """The review program writes even when it only lists, so these are only ever copied."""
        if not re.fullmatch(r"\w[\w-]*", name):
            return ()
        verbs = ("rounds",) if status == "needs_reapproval" else ("accept", "reject", "rounds")
        labels = {"accept": f"accept ({action}s the memory)"} if action else {}
        return tuple(
            Command(
                labels.get(verb, verb),
                ("python", "-m", "md_cg.review_cli", verb, name, "--root", str(self._root)),
            )
            for verb in verbs
        )
