"""The Goal and Work views: what is to be done, and how it stands."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from collab_tui.model.blocks import Cell, Tone, fields, table, when
from collab_tui.model.records import Panel
from collab_tui.model.text import join_limited
from collab_tui.model.times import parse_time
from collab_tui.sources.collabd.formats import Delivery, Entry
from collab_tui.sources.collabd.layout import last_segment
from collab_tui.sources.collabd.scene import Scene, passes, split_criterion

_STATES = ("pending", "running", "done", "blocked")
_TONES: dict[str, Tone] = {
    "busy": "active",
    "running": "active",
    "gap": "warn",
    "blocked": "warn",
    "unknown": "warn",
    "done": "good",
}
_CONSUMED_WITHIN = 240


def toned(word: str) -> Cell:
    return Cell(word, _TONES.get(word, "plain"))


def criterion(value: str) -> Cell:
    result, evidence = split_criterion(value)
    because = f" · {evidence}" if evidence else ""
    if passes(value):
        return Cell(f"✓ pass{because}", "good")
    if result == "fail":
        return Cell(f"✗ fail{because}", "bad")
    return Cell(f"? {value.strip('? ') or 'unknown'}", "warn")


def goal(scene: Scene) -> Panel:
    declared = scene.inbox.goal.value
    if declared is None or not declared.title.strip():
        summary = "unknown" if scene.inbox.goal.problem else "none is declared"
        return Panel("goal", "Goal", "Goal", summary, "muted", order=10)
    criteria = declared.criteria
    state = {True: "open", False: "complete", None: "unknown"}[scene.goal_open]
    passed = sum(map(passes, criteria.values()))
    score = f"{passed} of {len(criteria)} criteria pass" if criteria else "criteria undeclared"
    rows = table("", (), [(name, criterion(value)) for name, value in criteria.items()])
    tone: Tone = "good" if state == "complete" else "plain"
    return Panel("goal", "Goal", declared.title, f"{state} · {score}", tone, (rows,), order=10)


def lines(scene: Scene) -> Panel:
    declared, entries = scene.inbox.goal.value, scene.inbox.entries
    by_line: dict[str, dict[str, Entry]] = {
        line: {} for line in (declared.lines if declared else ())
    }
    for name, entry in entries.items():
        if entry.line:
            by_line.setdefault(entry.line, {})[name] = entry
    at_work = _lines_at_work(scene)
    rows: list[tuple[Cell | str, ...]] = []
    states = []
    for line, items in by_line.items():
        left = [name for name, entry in items.items() if entry.state != "done"]
        quiet = "idle" if not left else "unknown" if scene.host.problem else "gap"
        states.append(at_work.get(line, quiet))
        name = scene.layout.config.lines.get(line, line)
        rows.append(
            (
                name,
                toned(states[-1]),
                f"{len(items) - len(left)}/{len(items)}",
                join_limited(left, 8),
            )
        )
    summary = ", ".join(f"{count} {state}" for state, count in Counter(states).items())
    if scene.inbox.ledger.problem and scene.inbox.ledger.value is None:
        summary, rows = "unknown", []
    elif not summary:
        summary = "unknown" if scene.inbox.goal.problem else "none"
    block = table("", ("line", "state", "done", "open"), rows)
    return Panel("lines", "Goal", "Work lines", summary, blocks=(block,), order=11)


def _lines_at_work(scene: Scene) -> dict[str, str]:
    """A session works on the line that its folder ends in, or whose ledger id its title names."""
    entries, found = scene.inbox.entries, {}
    longest_first = sorted(entries, key=len, reverse=True)
    for row in [] if scene.host.problem else scene.host.working:
        session = scene.sessions.get(row.id)
        if session is None or session.state == "idle":
            continue
        named = (
            n
            for n in longest_first
            if n in row.title and re.search(rf"(?<!\w){re.escape(n)}(?!\w)", row.title, re.ASCII)
        )
        for line in (last_segment(row.cwd), next((entries[name].line for name in named), "")):
            if session.state != "unknown" or line not in found:
                found[line] = "unknown" if session.state == "unknown" else "busy"
    return found


def ledger(scene: Scene) -> Panel:
    kept = scene.inbox.ledger
    return ledger_of(
        kept.value.root if kept.value else None,
        "unknown" if kept.problem else "there is no tasks.json",
    )


def ledger_of(entries: dict[str, Entry] | None, otherwise: str) -> Panel:
    if entries is None:
        return Panel("ledger", "Goal", "Ledger", otherwise, "muted", order=12)
    counts = Counter(
        entry.state if entry.state in _STATES else "other" for entry in entries.values()
    )
    shown = (*_STATES, "other") if "other" in counts else _STATES
    summary = " · ".join(f"{counts[state]} {state}" for state in shown)
    rows: list[tuple[Cell | str, ...]] = [
        (
            name,
            toned(e.state),
            e.line,
            when(parse_time(e.t), "muted") or "",
            e.block_reason or e.artifact or e.by,
        )
        for name, e in sorted(
            entries.items(), key=lambda item: (item[1].state == "done", item[1].line)
        )
    ]
    block = table("", ("id", "state", "line", "changed", "note"), rows)
    return Panel("ledger", "Goal", "Ledger", summary, blocks=(block,), order=12)


def queue(scene: Scene) -> Panel:
    plan, last, coming = scene.plan, scene.inbox.queue.value, scene.next_round
    inputs = scene.inbox.graph, scene.inbox.blocked, scene.inbox.gate_stamp
    unknown = scene.host.problem or any(each.problem and each.value is None for each in inputs)
    ignored = [each.path.name for each in inputs if each.path in scene.inbox.with_bom]
    gate = "busy" if scene.gate_held_by(scene.surviving) else "free"
    summary = (
        "unknown"
        if unknown
        else f"head {coming.head or 'none'} · gate {gate} · {len(coming.pending)} pending"
    )
    untaken = [name for name in plan.ready if name not in scene.folders.held]
    block = fields(
        "",
        (
            "ignores",
            Cell(f"{join_limited(ignored)}, because of a BOM", "warn") if ignored else None,
        ),
        ("reaps", join_limited(scene.reaped, 20)),
        ("ready", join_limited(plan.ready, 20)),
        ("untaken", Cell(join_limited(untaken, 20), "warn") if untaken else None),
        (
            "waiting",
            join_limited([f"{name} (for {' '.join(on)})" for name, on in plan.waiting.items()], 10),
        ),
        ("blocked", join_limited([f"{name} ({why})" for name, why in plan.blocked.items()], 10)),
        ("critical path", " → ".join(plan.critical_path)),
        ("occupied lines", "unknown" if scene.host.problem else join_limited(coming.occupied, 20)),
        (
            "last round",
            Cell(
                f"head {last.head.id if last.head else 'none'}, gate {last.gate},",
                at=scene.inbox.queue.modified_at,
            )
            if last
            else None,
        ),
    )
    return Panel("queue", "Work", "Next round", summary, blocks=(block,), order=20)


def deliveries(scene: Scene) -> Panel:
    def ignored(delivery: Delivery) -> bool:
        row, sent = scene.host.rows.get(delivery.session_id.lower()), _sent_at(delivery)
        moved = parse_time(row.updated_at, per_second=1000) if row else None
        return bool(
            sent and moved and moved < sent and scene.horizon.reached(sent + _CONSUMED_WITHIN)
        )

    kept = scene.inbox.deliveries
    panel = deliveries_of(kept.value or [], ignored)
    return panel._replace(summary="unknown") if kept.problem and not kept.value else panel


def deliveries_of(recent: Sequence[Delivery], ignored: Callable[[Delivery], bool]) -> Panel:
    rows: list[tuple[Cell | str, ...]] = [
        (when(_sent_at(each)) or "?", each.kind, _result(each, ignored(each)))
        for each in sorted(recent, key=lambda each: -(_sent_at(each) or 0))
    ]
    summary = f"the last {len(rows)}" if rows else "none recorded"
    return Panel(
        "deliveries", "Work", "Deliveries", summary, blocks=(table("", (), rows),), order=22
    )


def _sent_at(delivery: Delivery) -> float | None:
    return parse_time(delivery.epoch) or parse_time(delivery.ts)


def _result(delivery: Delivery, ignored: bool) -> Cell:
    if delivery.ok is None:
        return Cell("unknown", "warn")
    if not delivery.ok:
        return Cell(
            f"failed: HTTP {delivery.http}" if delivery.http else "failed: no connection", "bad"
        )
    return Cell("accepted, never consumed", "warn") if ignored else Cell("accepted", "good")
