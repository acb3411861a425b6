"""The Runs view."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from collab_tui.model import header, recovery
from collab_tui.model.blocks import Block, Cell, fields, prose, table, when
from collab_tui.model.records import FINISHED, Command, Detail, Node, Run
from collab_tui.model.text import short_id, truncate
from collab_tui.model.verdict import JudgedClaim
from collab_tui.views.claims import verdict_cell
from collab_tui.views.lines import Line, fit, span, tone_of, width_of
from collab_tui.views.nodes import MAX_NODE_ROWS, node_rows, stopwatch, visible_nodes
from collab_tui.views.view import Row, View, noted
from collab_tui.wording import runs as words
from collab_tui.wording.advice import advice
from collab_tui.wording.alerts import alert_text
from collab_tui.wording.phrases import phrase
from collab_tui.wording.verdicts import evidence

_MIN_NAME_WIDTH = 8


def header_lines(row: Row, width: int, now: float) -> list[Line]:
    """The header and its notes. The name is cut first, then the counts, but never the status."""
    run: Run = row.record
    holder = row.report.holder_of(run)
    icon = span(f"{header.run_icon(run)} ", tone_of(run.status))
    status = span(f" {words.status(run, holder)}", tone_of(header.judged_status(run, holder)))
    counts = span(f" {words.progress(run)}", "muted")
    room = width - width_of([icon, status])
    name = truncate(words.title(run), max(room - width_of([counts]), min(_MIN_NAME_WIDTH, room)))
    line = [icon, span(name, "plain" if run.status in FINISHED else "strong"), status]
    if width - width_of(line) > 3:  # in less room, only the three dots would show
        line.append(counts)
    notes = words.notes(row.report.notes(run, now))
    return noted(fit(line, width), [*notes, row.stale_note], width)


@lru_cache(maxsize=16)
def _small_graph(nodes: tuple[Node, ...], width: int) -> list[Line]:
    """The graph drawn for the detail pane, or no lines if it does not fit."""
    from collab_tui.views.graph_drawing import CannotDraw, GraphDrawing

    for label_width in (16, 8):
        with suppress(CannotDraw):
            drawing = GraphDrawing(nodes, (), label_width)
            if drawing.width <= width:
                return [[], *drawing.lines(width, drawing.height)]
    return []


def _nodes_of(run: Run, detail: Detail | None) -> tuple[Node, ...]:
    """A run's nodes. Those of a finished run may come only with its details."""
    return run.nodes or (detail.nodes if detail else ())


def _node_table(nodes: Sequence[Node], now: float | None) -> Block:
    """The nodes, each with its stopwatch unless `now` is None."""
    rows: list[tuple[Cell | str, ...]] = []
    for node in visible_nodes(nodes)[:MAX_NODE_ROWS]:
        name = f"{header.icon(node.state)} {node.label or node.id}"
        rows.append((name,) if now is None else (name, Cell(stopwatch(node, now), "muted")))
    if len(nodes) > MAX_NODE_ROWS:
        rows.append((phrase("+{count} more", count=len(nodes) - MAX_NODE_ROWS),))
    return table("Nodes", (), rows)


def _next_step(row: Row, holder: JudgedClaim | None) -> str:
    """The advice of the run's alert. A run that the user stopped has advice, but no alert."""
    run: Run = row.record
    item = row.report.attention.get(f"runs/{run.id}")
    if item and (step := alert_text(item).step):
        return step
    if run.status == "paused" and run.stopped_by_user:
        steps = recovery.steps_for_run(run, holder)
        return advice(steps, run.recovery, short_id(run.session), holder)
    return ""


class Runs(View):
    id = "Runs"
    title = "Runs"
    action = kind = "runs"
    empty = "No runs yet."
    loads_detail = True

    def order(self, row: Row) -> Any:
        return row.record.status in FINISHED, -(row.record.created_at or 0)

    def sorts(self) -> dict[str, Callable[[Row], Any]]:
        return {
            "name": lambda row: row.record.name.casefold(),
            "status": self._status_order,
            "updated": lambda row: -(row.record.updated_at or 0),
            "progress": lambda row: row.record.progress.done / (row.record.progress.total or 1),
        }

    def _status_order(self, row: Row) -> tuple[str, int]:
        status = header.judged_status(row.record, self.holder(row))
        return status, row.record.progress.running if status == "suspended" else 0

    def searchable(self, row: Row) -> str:
        run = row.record
        status = words.status(run, self.holder(row)) if run.status == "paused" else ""
        nodes = " ".join([f"{node.id} {node.label}" for node in run.nodes]) if run.nodes else ""
        return f"{run.name} {run.status} {status} {run.error} {nodes}"

    def lines(self, row: Row, width: int, now: float) -> list[Line]:
        nodes = () if row.record.status in FINISHED else row.record.nodes or ()
        shown = words.with_claim_notes(row.report, visible_nodes(nodes))
        return header_lines(row, width, now) + node_rows(shown, len(nodes), width, now)

    def printed(self, row: Row, now: float) -> list[Line]:
        """The row, and the whole id of the run's session if an alert has given only its end."""
        run, lines = row.record, super().printed(row, now)
        if run.session and f"runs/{run.id}" in row.report.attention:
            return [*lines, [span("  " + phrase("session {id}", id=run.session), "muted")]]
        return lines

    def name(self, row: Row) -> str:
        return words.title(row.record)

    def illustration(self, row: Row, detail: Detail | None, width: int) -> list[Line]:
        nodes = _nodes_of(row.record, detail)
        return _small_graph(nodes, width) if 1 < len(nodes) <= MAX_NODE_ROWS else []

    def commands(self, row: Row) -> tuple[Command, ...]:
        session = row.record.session
        return (Command("session to reopen", text=session),) if session else ()

    def holder(self, row: Row) -> JudgedClaim | None:
        return row.report.holder_of(row.record)

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        run: Run = row.record
        blocks = [self._facts(row)]
        if detail:
            blocks += detail.blocks
        else:
            blocks.append(prose("Errors", Cell(run.error, "bad") if run.error else ""))
        if run.status in FINISHED:  # an unfinished run has its nodes in the list itself
            blocks.append(_node_table(_nodes_of(run, detail), row.workspace.clock()))
        return [*blocks, prose("", Cell(run.id, "muted"))]

    def facts(self, row: Row) -> list[Block]:
        run: Run = row.record
        return [
            self._facts(row, with_step=f"runs/{run.id}" not in row.report.attention),
            _node_table(run.nodes or (), None),  # a stranded node's clock must not run on
            prose("", Cell(run.id, "muted")),
        ]

    def _facts(self, row: Row, with_step: bool = True) -> Block:
        run: Run = row.record
        holder = self.holder(row)
        has_lease = holder is not None and holder.claim.role == "lease"
        step = _next_step(row, holder) if with_step else ""
        return fields(
            "",
            ("lease", "none" if run.session and not has_lease else ""),
            (holder.claim.role if holder else "", holder and verdict_cell(holder)),
            ("", holder and Cell(evidence(holder.judgement), "muted")),
            ("session", run.session),
            ("paused", "by the user; it never resumes by itself" if run.stopped_by_user else ""),
            ("next", Cell(step, "strong") if step else None),
            ("updated", when(run.updated_at)),
        )
