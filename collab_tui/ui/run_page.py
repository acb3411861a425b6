"""A run in depth: its graph, its timeline and its events, with the selected node's details."""

from itertools import compress

from textual.app import ComposeResult

from collab_tui.model.blocks import Block, Cell, fields, prose
from collab_tui.model.header import JudgedClaim, icon
from collab_tui.model.records import MOST_NODES, Detail, Node, Run
from collab_tui.model.report import Report, derived_from
from collab_tui.ui.backdrop import Body
from collab_tui.ui.canvas import Canvas
from collab_tui.ui.page import Page, RowPage
from collab_tui.ui.scroller import Scroller
from collab_tui.views.catalogue import CLAIMS, RUNS, locate
from collab_tui.views.claims import verdict_cell
from collab_tui.views.graph_drawing import FOLDED, GraphDrawing, folded
from collab_tui.views.lines import Line, fit, span
from collab_tui.views.nodes import node_row, stopwatch
from collab_tui.views.run_nodes import RunNodes
from collab_tui.views.runs import header_lines
from collab_tui.views.view import Row, View
from collab_tui.wording.phrases import join_limited
from collab_tui.wording.runs import with_claim_notes
from collab_tui.workspace.workspace import Workspace

SECTIONS = ("Graph", "Timeline", "Events")
_STEPS = {
    "up": -1,
    "down": 1,
    "page_up": -10,
    "page_down": 10,
    "first": -MOST_NODES,
    "last": MOST_NODES,
}


@derived_from("claims")
def _verdicts(report: Report) -> object:
    """Stands for the verdicts as they are, so that a change of any can be told at a glance."""
    return object()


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
        self._outlined: tuple[object, RunNodes] = None, RunNodes((), ())
        self._pane_scroll = Scroller()
        self.sheet = Canvas(self.draw, "graph")
        self._pane = Canvas(self._draw_pane, "node", wheel="pane_")
        self.canvases = [Canvas(self._draw_top, "run"), self.sheet, self._pane, self.canvases[-1]]

    def compose(self) -> ComposeResult:
        top, *body, foot = self.canvases
        yield from (top, Body(*body, id="body"), foot)

    def tick(self) -> None:
        """Logs grow without the run's record changing."""
        opened = self._opened
        self.dashboard.details.outdate(opened.workspace, {opened.key})

    def _ask(self, section: str = "") -> Detail:
        opened = self._opened
        return self.dashboard.details.get(opened.workspace, opened.key, section) or Detail()

    @property
    def _outline(self) -> RunNodes:
        run: Run = self.row.record if self.row else Run("", "", "", nodes=())
        given = self._ask().nodes if run.nodes is None else run.nodes
        report, fold = self._opened.report, self._folded and self.section == "Graph"
        if (basis := (given, run.critical_path, fold, _verdicts(report))) != self._outlined[0]:
            nodes = with_claim_notes(report, given)
            self._outlined = basis, RunNodes(folded(nodes) if fold else nodes, run.critical_path)
        return self._outlined[1]

    @property
    def _selected(self) -> Node | None:
        outline = self._outline
        if outline.nodes and self._node not in outline.by_id:
            self._node = outline.foremost
        return outline.by_id.get(self._node)

    @property
    def _picture(self) -> GraphDrawing | str:
        """Or why the graph has none, or nothing in another section."""
        return self._outline.picture if self.section == "Graph" else ""

    def _order(self) -> list[str]:
        if isinstance(picture := self._picture, GraphDrawing):
            return sorted(picture.places, key=picture.places.__getitem__)
        return self._outline.timeline.order if self.section == "Timeline" else self._outline.listed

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
        if self.section == "Events":
            lines, remark = self._draw_events(width, height)
        elif self._selected and isinstance(picture := self._picture, GraphDrawing):
            lines, remark = self._draw_picture(picture, width, height)
        else:
            lines, remark = self._draw_list(width, height)
        self.sheet.entitle(self.heading, remark)
        return lines

    def _draw_events(self, width: int, height: int) -> tuple[list[Line], str]:
        scroller, blocks = self.scroller, self._ask("events").blocks
        lines = scroller.layout.lines(blocks, width, self.dashboard.clock())
        lines = scroller.crop(lines or [[span("No events.", "muted")]], height)
        return lines, scroller.position if "↓" in scroller.position else "following"

    def _draw_picture(
        self, picture: GraphDrawing, width: int, height: int
    ) -> tuple[list[Line], str]:
        self._corner = x, y = picture.corner(self._node, self._corner, width, height)
        beyond = x > 0, y > 0, y + height < picture.height, x + width < picture.width
        ways = "".join(compress("←↑↓→", beyond))
        remark = " · ".join(filter(None, ["* critical path", ways and f"{ways} more"]))
        return picture.lines(width, height, self._corner, self._node), remark

    def _draw_list(self, width: int, height: int) -> tuple[list[Line], str]:
        outline, order, now = self._outline, self._order(), self.dashboard.clock()
        at = order.index(self._node) if self._selected else 0
        first = max(min(at - (height - 1) // 2, len(order) - height + 1), 0)
        nodes = [outline.by_id[name] for name in order[first : first + height - 1]]
        if self.section == "Timeline":
            axis, *rows = outline.timeline.lines(nodes, width - 1, now)
            head = [span(" "), *axis]
        else:
            head = [span(f"Shown as a list: {outline.picture}.", "muted")]
            rows = [node_row(node, width - 1, now) for node in nodes]
        lines = [fit(head, width)]
        for node, row in zip(nodes, rows, strict=True):
            bar, tone = ("▌", "cursor") if node.id == self._node else (" ", "plain")
            lines.append([span(bar, tone, ("pick", node.id)), *row])
        return lines, f"{at + 1}/{len(order)}" if order else ""

    def _holder(self, node: Node | None) -> JudgedClaim | None:
        return self._opened.report.claims_shown.get(node.claim) if node and node.claim else None

    def node_blocks(self) -> list[Block]:
        node = self._selected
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
            ("needs", join_limited([needed for needed in node.depends_on if needed != FOLDED], 12)),
            ("needed by", join_limited(self._outline.dependents.get(node.id, []), 12)),
        )
        detail = self._ask(f"node:{node.id}")
        own = list(detail.blocks)
        if detail.text and not self.dashboard.is_private:
            own.append(prose("Description", detail.text.prompt))
        if own and own[0].kind == "fields":
            facts = facts._replace(rows=facts.rows + own.pop(0).rows)
        return [facts, *own]

    def _draw_pane(self, width: int, height: int) -> list[Line]:
        node, scroller = self._selected, self._pane_scroll
        lines = scroller.layout.lines(self.node_blocks(), width, self.dashboard.clock())
        lines = scroller.crop(lines, height)
        self._pane.entitle(node.label or node.id if node else "", scroller.position)
        return lines

    def focus_of(self) -> tuple[View, Row | None, Workspace | None]:
        holder = self._holder(self._selected)
        found = locate(self._opened.workspace, ("claims", holder.claim.id)) if holder else None
        return (CLAIMS, found[1], found[1].workspace) if found else super().focus_of()

    def move(self, action: str) -> bool:
        selected, picture = self._selected, self._picture
        if isinstance(picture, GraphDrawing) and action in ("left", "right", "up", "down"):
            self.do_pick(picture.step(self._node, action))
        elif action in ("left", "right"):
            self.do_next_view(1 if action == "right" else -1)
        elif self.section == "Events":
            return self.scroller.act(action)
        elif action in _STEPS and selected:
            order = self._order()
            at = order.index(selected.id) + _STEPS[action]
            self.do_pick(order[max(min(at, len(order) - 1), 0)])
        return action in ("left", "right", *_STEPS)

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
        if self._folded and FOLDED not in self._outline.by_id:
            self._folded = False
            self.dashboard.notices.say("There is no finished beginning to fold.")

    def do_open(self) -> None:
        node = self._selected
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
