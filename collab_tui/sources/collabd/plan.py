"""collabd's scheduling rules: which nodes are ready, and what the next round will do."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from collab_tui.model import graph
from collab_tui.model.records import Node
from collab_tui.sources.collabd.claims import ClaimFolder
from collab_tui.sources.collabd.formats import Graph

_NUMBER_IF_NO_DIGITS = 9999
"""A node's number is all the digits of its id, joined. collabd gives this to an id with none."""
_MOST_DIGITS = 99
"""Python refuses to convert a very long number."""


class Round(NamedTuple):
    """What one scheduling round finds. A work line is a lane that runs one node at a time."""

    pending: list[str]
    """The nodes that are ready and unclaimed, by priority."""
    occupied_lines: list[str]
    next_node: str | None
    """The node that it hands out, if any."""


class Plan:
    """The task graph's nodes, sorted into done, waiting, blocked and ready.

    As in collabd, this goes by the task graph alone, and by no status there except `done`. It
    ignores the claims and the ledger, in which sessions report their own progress.
    """

    def __init__(self, task_graph: Graph | None, block_reasons: dict[str, str]) -> None:
        self.nodes = {node.id: node for node in task_graph.nodes} if task_graph else {}
        self.critical_path = task_graph.critical_path if task_graph else ()
        self.done = {name for name, node in self.nodes.items() if node.status == "done"}
        self.waiting: dict[str, list[str]] = {}
        self.blocked: dict[str, str] = {}
        self.ready: list[str] = []
        for name, node in self.nodes.items():
            if name in self.done:
                continue
            if unmet := [needed for needed in node.deps or () if needed not in self.done]:
                self.waiting[name] = unmet
            elif name in block_reasons:
                self.blocked[name] = block_reasons[name]
            else:
                self.ready.append(name)
        self._dependency_nodes = [
            Node(id=name, state="", depends_on=node.deps or ()) for name, node in self.nodes.items()
        ]
        self._dependents = graph.dependents(self._dependency_nodes)
        self._dependent_counts: dict[str, int] = {}

    @cached_property
    def waves(self) -> list[list[str]]:
        return graph.waves(self._dependency_nodes)

    @cached_property
    def _by_priority(self) -> list[str]:
        """The ready nodes: the critical path and its descendants first, then by their numbers."""
        urgent = graph.descendants(self._dependents, self.critical_path).union(self.critical_path)

        def priority(name: str) -> tuple[bool, int]:
            digits = "".join(re.findall(r"\d", name))[:_MOST_DIGITS]
            return name not in urgent, int(digits) if digits else _NUMBER_IF_NO_DIGITS

        return sorted(self.ready, key=priority)

    def count_dependents(self, name: str) -> int:
        """Return how many unfinished nodes depend on this one, directly or not."""
        if name not in self._dependent_counts:
            self._dependent_counts[name] = len(
                graph.descendants(self._dependents, [name]) - self.done - {name}
            )
        return self._dependent_counts[name]

    def line_of(self, claim: ClaimFolder) -> str:
        """Return the work line that a claim occupies: the one it names, or else its node's."""
        return claim.line or (self.nodes[claim.id].line if claim.id in self.nodes else "")

    def predict_round(self, claims: dict[str, ClaimFolder], working_lines: Iterable[str]) -> Round:
        """Predict a round, given the claims and the lines on which sessions are working."""
        pending = [name for name in self._by_priority if name not in claims]
        occupied_lines = {*working_lines, *map(self.line_of, claims.values())} - {""}
        next_node = next(
            (name for name in pending if self.nodes[name].line not in occupied_lines), None
        )
        return Round(pending, sorted(occupied_lines), next_node)
