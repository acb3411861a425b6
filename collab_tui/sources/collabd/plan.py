"""collabd's scheduling rules: which nodes are ready, and what the next round will do."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from collab_tui.model import graph
from collab_tui.model.records import Node
from collab_tui.sources.collabd.claims import Held
from collab_tui.sources.collabd.formats import Graph


class Round(NamedTuple):
    pending: list[str]
    occupied: list[str]
    head: str | None


class Plan:
    """The ready set ignores the ledger, the claims, and every node status but `done`."""

    def __init__(self, source: Graph | None, reasons: dict[str, str]) -> None:
        self.nodes = {node.id: node for node in source.nodes} if source else {}
        self.critical_path = source.critical_path if source else ()
        self.done = {name for name, node in self.nodes.items() if node.status == "done"}
        self.waiting: dict[str, list[str]] = {}
        self.blocked: dict[str, str] = {}
        self.ready: list[str] = []
        for name, node in self.nodes.items():
            if name in self.done:
                continue
            if unmet := [needed for needed in node.deps or () if needed not in self.done]:
                self.waiting[name] = unmet
            elif name in reasons:
                self.blocked[name] = reasons[name]
            else:
                self.ready.append(name)
        self._shape = [Node(name, "", node.deps or ()) for name, node in self.nodes.items()]
        self._after = graph.dependents(self._shape)
        self._behind: dict[str, int] = {}

    @cached_property
    def waves(self) -> list[list[str]]:
        return graph.waves(self._shape)

    @cached_property
    def _by_priority(self) -> list[str]:
        """The critical path and its descendants first, then by the digits in the id."""
        urgent = graph.descendants(self._after, self.critical_path).union(self.critical_path)

        def priority(name: str) -> tuple[bool, int]:
            return name not in urgent, int("".join(re.findall(r"\d", name))[:99] or 9999)

        return sorted(self.ready, key=priority)

    def behind(self, name: str) -> int:
        """How many unfinished nodes depend on this one."""
        if name not in self._behind:
            self._behind[name] = len(graph.descendants(self._after, [name]) - self.done - {name})
        return self._behind[name]

    def line_of(self, claim: Held) -> str:
        return claim.line or (self.nodes[claim.id].line if claim.id in self.nodes else "")

    def round(self, claims: dict[str, Held], working_lines: Iterable[str]) -> Round:
        pending = [name for name in self._by_priority if name not in claims]
        occupied = {*working_lines, *map(self.line_of, claims.values())} - {""}
        head = next((name for name in pending if self.nodes[name].line not in occupied), None)
        return Round(pending, sorted(occupied), head)
