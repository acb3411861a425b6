"""A run in depth: its graph, its timeline and its events, with the selected node's details."""

from textual.app import ComposeResult
from textual.containers import Container

from collab_tui.model.blocks import Block, Cell, fields, prose
from collab_tui.model.header import Holder, icon
from collab_tui.model.records import Node
from collab_tui.model.text import some
from collab_tui.ui.canvas import Canvas
from collab_tui.ui.page import Page, RowPage
from collab_tui.ui.scroller import Scroller
from collab_tui.views.blocks import document
from collab_tui.views.catalogue import CLAIMS, RUNS, locate
from collab_tui.views.claims import verdict_cell
from collab_tui.views.lines import Line, fit, span
from collab_tui.views.nodes import node_row, ordered, stopwatch
from collab_tui.views.picture import FOLDED, NoPicture, Picture, folded
from collab_tui.views.runs import header_lines
from collab_tui.views.timeline import Timeline, by_start
from collab_tui.views.view import Row, View
from collab_tui.workspace.workspace import Workspace

SECTIONS = ("Graph", "Timeline", "Events")


class RunPage(RowPage):
    def __init__(self, row: Row) -> None:
        super().__init__(RUNS, row)
        self.offered = (("next_view", "section"), ("open", "node"), ("fold", "fold"), *self.offered)
        if any(node.claim for node in row.record.nodes or ()):
            self.offered += (("release", "release"),)
        self.section = "Graph"
        self.scroller = Scroller(follow=True)
        self._node = ""
        self._folded = False
        self._corner = 0, 0
        self._pane_scroll = Scroller()
        self.sheet = Canvas(self.draw, "graph")
        self._pane = Canvas(self._draw_pane, "node", wheel="pane_")
        self.canvases = [Canvas(self._draw_top, "run"), self.sheet, self._pane, self.canvases[-1]]

    def compose(self) -> ComposeResult:
        top, *body, foot = self.canvases
        yield from (top, Container(*body, id="body"), foot)

    def tick(self) -> None:
        """Logs grow without the run's record changing."""
        self.dashboard.details.outdate(self._opened.workspace, {self._opened.key})

    def _ask(self, section: str = "") -> tuple[tuple[Block, ...], tuple[Node, ...]]:
        return self.dashboard.details.get(self._opened.workspace, self._opened.key, section) or (
            (),
            (),
        )

    def _shown(self) -> list[Node]:
        row = self.row
        if row is None:
            return []
        nodes = (
            list(self._ask()[1])
            if row.record.nodes is None
            else row.report.judged_nodes(row.record.nodes)
        )
        return folded(nodes) if self._folded and self.section == "Graph" else nodes

    def _picture(self, nodes: list[Node]) -> Picture | str:
        """The picture, or why there is none."""
        try:
            return Picture(nodes, (self.row or self._opened).record.critical_path)
        except NoPicture as reason:
            return str(reason)

    def _listed(self, nodes: list[Node]) -> list[Node]:
        return by_start(nodes) if self.section == "Timeline" else list(ordered(nodes))

    def _selected(self, nodes: list[Node]) -> Node | None:
        found = next((node for node in nodes if node.id == self._node), None)
        if found is None and nodes:
            found = next((node for node in nodes if node.state == "failed"), next(ordered(nodes)))
            self._node = found.id
        return found

    def _draw_top(self, width: int, height: int) -> list[Line]:
        row = self.row
        top = (
            header_lines(row, width - 1, self.dashboard.clock())
            if row
            else [[span("The run is gone.", "warn")]]
        )
        tabs = [
            span(f" {name} ", "chosen" if name == self.section else "plain", ("section", name))
            for name in SECTIONS
        ]
        return [*([span(" "), *line] for line in top[:2]), fit(tabs, width)]

    def draw(self, width: int, height: int) -> list[Line]:
        now, nodes = self.dashboard.clock(), self._shown()
        if self.section == "Events":
            lines = document(self._ask("events")[0], width, now) or [[span("No events.", "muted")]]
            lines = self.scroller.crop(lines, height)
            self.sheet.entitle(
                self.heading,
                self.scroller.position if "↓" in self.scroller.position else "following",
            )
            return lines
        selected = self._selected(nodes)
        picture = self._picture(nodes) if self.section == "Graph" else ""
        if isinstance(picture, Picture):
            self._corner = x, y = picture.corner(self._node, self._corner, width, height)
            ways = (
                "←" * (x > 0)
                + "↑" * (y > 0)
                + "↓" * (y + height < picture.height)
                + "→" * (x + width < picture.width)
            )
            self.sheet.entitle(
                self.heading, " · ".join(filter(None, ["* critical path", ways and f"{ways} more"]))
            )
            return picture.lines(width, height, self._corner, self._node)
        timeline = None if picture else Timeline(nodes, width - 1, now)
        head = (
            [span(" "), *timeline.axis()]
            if timeline
            else [span(f"Shown as a list: {picture}.", "muted")]
        )
        listed = self._listed(nodes)
        at = listed.index(selected) if selected else 0
        first = max(min(at - (height - 1) // 2, len(listed) - height + 1), 0)
        self.sheet.entitle(self.heading, f"{at + 1}/{len(listed)}" if listed else "")
        lines = [fit(head, width)]
        for node in listed[first : first + height - 1]:
            line = timeline.row(node) if timeline else node_row(node, width - 1, now)
            link = "pick", node.id
            lines.append(
                [span("▌", "cursor", link) if node is selected else span(" ", "plain", link), *line]
            )
        return lines

    def _holder(self, node: Node | None) -> Holder | None:
        return self._opened.report.listed.get(node.claim) if node and node.claim else None

    def node_blocks(self) -> list[Block]:
        nodes = self._shown()
        node = self._selected(nodes)
        if node is None or node.id == FOLDED:
            return [prose("", Cell("Finished nodes, folded into one." if node else "", "muted"))]
        holder, watch = self._holder(node), stopwatch(node, self.dashboard.clock())
        facts = fields(
            "",
            (
                "state",
                " · ".join(filter(None, [f"{icon(node.state)} {node.state}", watch, node.route])),
            ),
            ("claim", verdict_cell(holder) if holder else None),
            ("note", "" if holder else node.note),
            ("needs", some([needed for needed in node.depends_on if needed != FOLDED], 12)),
            ("needed by", some([other.id for other in nodes if node.id in other.depends_on], 12)),
        )
        own = list(self._ask(f"node:{node.id}")[0])
        if own and own[0].kind == "fields":
            facts = facts._replace(rows=facts.rows + own.pop(0).rows)
        return [facts, *own]

    def _draw_pane(self, width: int, height: int) -> list[Line]:
        node = self._selected(self._shown())
        lines = self._pane_scroll.crop(
            document(self.node_blocks(), width, self.dashboard.clock()), height
        )
        self._pane.entitle(node.label or node.id if node else "", self._pane_scroll.position)
        return lines

    def focus_of(self) -> tuple[View, Row | None, Workspace | None]:
        holder = self._holder(self._selected(self._shown()))
        found = locate(self._opened.workspace, ("claims", holder.claim.id)) if holder else None
        return (CLAIMS, found[1], found[1].workspace) if found else super().focus_of()

    def move(self, action: str) -> bool:
        nodes = self._shown()
        selected = self._selected(nodes)
        picture = self._picture(nodes) if self.section == "Graph" else ""
        steps = {
            "up": -1,
            "down": 1,
            "page_up": -10,
            "page_down": 10,
            "first": -len(nodes),
            "last": len(nodes),
        }
        if isinstance(picture, Picture) and action in ("left", "right", "up", "down"):
            self.do_pick(picture.step(self._node, action))
        elif action in ("left", "right"):
            self.do_next_view(1 if action == "right" else -1)
        elif self.section == "Events":
            return self.scroller.act(action)
        elif action in steps and selected:
            names = [node.id for node in self._listed(nodes)]
            if isinstance(picture, Picture):
                names.sort(key=picture.places.__getitem__)
            self.do_pick(
                names[max(min(names.index(selected.id) + steps[action], len(names) - 1), 0)]
            )
        return action in ("left", "right", *steps)

    def do_pick(self, name: str) -> None:
        self._node, self._pane_scroll = name, Scroller()

    do_pick_node = do_pick

    def do_pane_up(self) -> None:
        self._pane_scroll.act("up")

    def do_pane_down(self) -> None:
        self._pane_scroll.act("down")

    def do_section(self, name: str) -> None:
        self.section = name
        self._pane.display = name != "Events"

    def do_next_view(self, step: int = 1) -> None:
        self.do_section(SECTIONS[(SECTIONS.index(self.section) + step) % len(SECTIONS)])

    def do_previous_view(self) -> None:
        self.do_next_view(-1)

    def do_fold(self) -> None:
        self.do_section("Graph")
        self._folded = not self._folded
        if self._folded and all(node.id != FOLDED for node in self._shown()):
            self._folded = False
            self.dashboard.notices.say("There is no finished beginning to fold.")

    def do_open(self) -> None:
        node = self._selected(self._shown())
        if node and node.id == FOLDED:
            self.do_fold()
        elif node:
            self.app.push_screen(NodePage(self, f"{self.heading} › {node.label or node.id}"))


class NodePage(Page):
    def __init__(self, run: RunPage, heading: str) -> None:
        super().__init__()
        self._run, self.heading = run, heading

    def blocks(self) -> list[Block]:
        return self._run.node_blocks()

    def tick(self) -> None:
        self._run.tick()
