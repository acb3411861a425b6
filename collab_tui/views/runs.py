"""The Runs view."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from collab_tui.model import header, recovery
from collab_tui.model.advice import advice
from collab_tui.model.blocks import Block, Cell, fields, prose, table, when
from collab_tui.model.header import JudgedClaim
from collab_tui.model.records import FINISHED, Command, Detail, Node, Run
from collab_tui.model.text import short_id, truncate
from collab_tui.views.claims import verdict_cell
from collab_tui.views.lines import Line, fit, span, tone_of, width_of
from collab_tui.views.nodes import SHOWN, node_rows, stopwatch, visible_nodes
from collab_tui.views.view import Row, View, noted

_LEAST_NAME = 8


def header_lines(row: Row, width: int, now: float) -> list[Line]:
    """The header and its notes. The name gives way first, then the counts, never the status."""
    run: Run = row.record
    holder = row.report.holder_of(run)
    status = header.status(run, holder)
    icon = span(f"{header.run_icon(run)} ", tone_of(run.status))
    word = span(f" {status}", tone_of(status))
    tally = span(f" {header.tally(run)}", "muted")
    room = width - width_of([icon, word])
    name = truncate(header.title(run), max(room - width_of([tally]), min(_LEAST_NAME, room)))
    line = [icon, span(name, "plain" if run.status in FINISHED else "strong"), word]
    line = fit([*line, tally] if width - width_of(line) > 3 else line, width)
    return noted(line, [*row.report.notes(run, now), row.stale_note], width)


@lru_cache(maxsize=16)
def _small_graph(nodes: tuple[Node, ...], width: int) -> list[Line]:
    """Nothing, if it does not fit."""
    from collab_tui.views.graph_drawing import CannotDraw, GraphDrawing

    for label_width in (16, 8):
        with suppress(CannotDraw):
            picture = GraphDrawing(nodes, (), label_width)
            if picture.width <= width:
                return [[], *picture.lines(width, picture.height)]
    return []


class Runs(View):
    title = "Runs"
    action = kind = "runs"
    empty = "No runs yet."
    loads_detail = True

    def order(self, row: Row) -> Any:
        return row.record.status in FINISHED, -(row.record.created_at or 0)

    def sorts(self) -> dict[str, Callable[[Row], Any]]:
        return {
            "name": lambda row: row.record.name.casefold(),
            "status": lambda row: header.status(row.record, self.holder(row)),
            "updated": lambda row: -(row.record.updated_at or 0),
            "progress": lambda row: row.record.progress.done / (row.record.progress.total or 1),
        }

    def searchable(self, row: Row) -> str:
        run = row.record
        status = header.status(run, self.holder(row)) if run.status == "paused" else ""
        nodes = " ".join([f"{node.id} {node.label}" for node in run.nodes]) if run.nodes else ""
        return f"{run.name} {run.status} {status} {run.error} {nodes}"

    def lines(self, row: Row, width: int, now: float) -> list[Line]:
        nodes = () if row.record.status in FINISHED else row.record.nodes or ()
        shown = row.report.judged_nodes(visible_nodes(nodes))
        return header_lines(row, width, now) + node_rows(shown, len(nodes), width, now)

    def printed(self, row: Row, now: float) -> list[Line]:
        """An alert shortens the session's id, and reopening the session takes all of it."""
        run, lines = row.record, super().printed(row, now)
        if run.session and f"runs/{run.id}" in row.report.attention:
            return [*lines, [span(f"  session {run.session}", "muted")]]
        return lines

    def name(self, row: Row) -> str:
        return header.title(row.record)

    def illustration(self, row: Row, detail: Detail | None, width: int) -> list[Line]:
        nodes = row.record.nodes or (detail.nodes if detail else ())
        return _small_graph(nodes, width) if 1 < len(nodes) <= SHOWN else []

    def commands(self, row: Row) -> tuple[Command, ...]:
        session = row.record.session
        return (Command("session to reopen", text=session),) if session else ()

    def holder(self, row: Row) -> JudgedClaim | None:
        return row.report.holder_of(row.record)

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        run: Run = row.record
        holder = self.holder(row)
        alert = row.report.attention.get(f"runs/{run.id}")
        step = alert.step if alert else ""
        if not step and recovery.stage_of(run) == "stopped":
            step = advice(recovery.steps("stopped", holder), short_id(run.session), holder)
        blocks = [
            fields(
                "",
                (
                    "lease",
                    "none" if run.session and not (holder and holder.claim.role == "lease") else "",
                ),
                (holder.claim.role if holder else "", holder and verdict_cell(holder)),
                ("", holder and Cell(holder.judgement.evidence, "muted")),
                ("session", run.session),
                (
                    "paused",
                    "by the user; it never resumes by itself" if run.stopped_by_user else "",
                ),
                ("next", Cell(step, "strong") if step else None),
                ("updated", when(run.updated_at)),
            ),
            *(
                detail.blocks
                if detail
                else [prose("Errors", Cell(run.error, "bad") if run.error else "")]
            ),
        ]
        if run.status in FINISHED:
            now = row.workspace.clock()
            nodes = run.nodes or (detail.nodes if detail else ())
            rows: list[tuple[Cell | str, ...]] = [
                (
                    f"{header.icon(node.state)} {node.label or node.id}",
                    Cell(stopwatch(node, now), "muted"),
                )
                for node in visible_nodes(nodes)[:SHOWN]
            ]
            if len(nodes) > SHOWN:
                rows.append((f"+{len(nodes) - SHOWN} more",))
            blocks.append(table("Nodes", (), rows))
        return [*blocks, prose("", Cell(run.id, "muted"))]
