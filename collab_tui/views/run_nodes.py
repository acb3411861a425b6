"""A run's nodes in each form that its page shows, every one worked out at most once."""

from collections.abc import Sequence
from functools import cached_property

from collab_tui.model import graph
from collab_tui.model.records import Node
from collab_tui.views.graph_drawing import CannotDraw, GraphDrawing
from collab_tui.views.nodes import ordered
from collab_tui.views.timeline import Timeline


class RunNodes:
    def __init__(self, nodes: Sequence[Node], critical_path: Sequence[str]) -> None:
        self.by_id = {node.id: node for node in nodes}
        self.nodes = list(self.by_id.values())
        self._critical_path = critical_path

    @cached_property
    def picture(self) -> GraphDrawing | str:
        """Or why there is none."""
        try:
            return GraphDrawing(self.nodes, self._critical_path)
        except CannotDraw as reason:
            return str(reason)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.nodes)

    @cached_property
    def listed(self) -> list[str]:
        return [node.id for node in ordered(self.nodes)]

    @cached_property
    def dependents(self) -> dict[str, list[str]]:
        return dict(graph.dependents(self.nodes))

    @cached_property
    def foremost(self) -> str:
        """The node to look at first."""
        failed = (node.id for node in self.nodes if node.state == "failed")
        return next(failed, None) or (self.listed[0] if self.nodes else "")
