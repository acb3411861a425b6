"""Two panels of the Work view: what the next round will do, and the messages sent to sessions."""

from collections.abc import Callable, Sequence

from collab_tui.model.blocks import Cell, fields, table, when
from collab_tui.model.records import Panel
from collab_tui.model.times import parse_time
from collab_tui.sources.collabd.formats import Delivery
from collab_tui.sources.collabd.state import WorkspaceState
from collab_tui.wording.phrases import join_limited

_CONSUMED_WITHIN = 240
"""A session that has not stirred this many seconds after a delivery has ignored it."""


def next_round_panel(workspace: WorkspaceState) -> Panel:
    plan, inbox, next_round = workspace.plan, workspace.inbox, workspace.next_round
    inputs = inbox.graph, inbox.blocked, inbox.gate_stamp
    if workspace.host.problem or any(file.problem and file.value is None for file in inputs):
        summary = "unknown"
    else:
        gate = "busy" if workspace.is_gate_held_by(workspace.claims_after_round) else "free"
        head, pending = next_round.next_node or "none", len(next_round.pending)
        summary = f"head {head} · gate {gate} · {pending} pending"
    with_bom = [file.path.name for file in inputs if file.path in inbox.files_with_bom]
    ignored = Cell(f"{join_limited(with_bom)}, because of a BOM", "warn") if with_bom else None
    untaken = [name for name in plan.ready if name not in workspace.claims.held]
    waiting = [f"{name} (for {' '.join(unmet)})" for name, unmet in plan.waiting.items()]
    blocked = [f"{name} ({reason})" for name, reason in plan.blocked.items()]
    occupied = "unknown" if workspace.host.problem else join_limited(next_round.occupied_lines, 20)
    block = fields(
        "",
        ("ignores", ignored),
        ("reaps", join_limited(workspace.claims_to_reap, 20)),
        ("ready", join_limited(plan.ready, 20)),
        ("untaken", Cell(join_limited(untaken, 20), "warn") if untaken else None),
        ("waiting", join_limited(waiting, 10)),
        ("blocked", join_limited(blocked, 10)),
        ("critical path", " → ".join(plan.critical_path)),
        ("occupied lines", occupied),
        ("last round", _last_round(workspace)),
    )
    return Panel(
        id="queue", view="Work", title="Next round", summary=summary, blocks=(block,), order=20
    )


def _last_round(workspace: WorkspaceState) -> Cell | None:
    file = workspace.inbox.queue
    if file.value is None:
        return None
    head = file.value.head.id if file.value.head else "none"
    return Cell(f"head {head}, gate {file.value.gate},", at=file.modified_at)


def deliveries_panel(workspace: WorkspaceState) -> Panel:
    def was_ignored(delivery: Delivery) -> bool:
        row, sent_at = workspace.host.rows.get(delivery.session_id.lower()), _sent_at(delivery)
        updated_at = parse_time(row.updated_at, per_second=1000) if row else None
        if not sent_at or not updated_at or updated_at >= sent_at:
            return False
        return workspace.deadlines.reached(sent_at + _CONSUMED_WITHIN)

    file = workspace.inbox.deliveries
    panel = deliveries_panel_from(file.value or [], was_ignored)
    return panel._replace(summary="unknown") if file.problem and not file.value else panel


def deliveries_panel_from(
    deliveries: Sequence[Delivery], was_ignored: Callable[[Delivery], bool]
) -> Panel:
    newest_first = sorted(deliveries, key=lambda delivery: -(_sent_at(delivery) or 0))
    rows: list[tuple[Cell | str, ...]] = [
        (when(_sent_at(delivery)) or "?", delivery.kind, _result(delivery, was_ignored(delivery)))
        for delivery in newest_first
    ]
    return Panel(
        id="deliveries",
        view="Work",
        title="Deliveries",
        summary=f"the last {len(rows)}" if rows else "none recorded",
        blocks=(table("", (), rows),),
        order=22,
    )


def _sent_at(delivery: Delivery) -> float | None:
    return parse_time(delivery.epoch) or parse_time(delivery.ts)


def _result(delivery: Delivery, was_ignored: bool) -> Cell:
    if delivery.ok is None:
        return Cell("unknown", "warn")
    if not delivery.ok:
        cause = f"failed: HTTP {delivery.http}" if delivery.http else "failed: no connection"
        return Cell(cause, "bad")
    return Cell("accepted, never consumed", "warn") if was_ignored else Cell("accepted", "good")
