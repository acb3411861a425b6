"""What is read only for the selected run: its errors, events, nodes and costs."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field

from collab_tui.model.blocks import Cell, fields, prose, table, when
from collab_tui.model.records import Detail
from collab_tui.model.text import compact_number
from collab_tui.model.times import local, parse_time
from collab_tui.model.usage import DOLLARS
from collab_tui.sources.omo.facts import nodes_of
from collab_tui.sources.omo.formats import Checkpoint, Message
from collab_tui.sources.omo.store import Store
from collab_tui.sources.omo.usage import TaskIndex, cost_of, latest_stats, tokens_of
from collab_tui.sources.parsing import CamelModel, Count, Loose, Model, each_line
from collab_tui.system import files
from collab_tui.system.tail import last_lines
from collab_tui.wording.usage import price, token_text

EVENTS_SHOWN = 1000
TEXT_SHOWN = 100_000
_WORK = ("assistant_message", "tool_execution", "child_error")


class _Event(CamelModel):
    type: str
    seq: Loose[Count] = 0
    at: Any = None
    node_id: Loose[str] = ""
    old: Loose[str] = Field("", alias="from")
    to: Loose[str] = ""
    from_paused: Loose[bool] = False
    to_paused: Loose[bool] = False
    reason: Any = None
    task_id: Loose[str] = ""
    node_ids: Loose[tuple[str, ...]] = ()
    error: Loose[Message | None] = None


class _Payload(Model):
    tool: Loose[str] = ""
    text: Loose[str] = ""
    message: Loose[str] = ""


class _Activity(Model):
    type: str
    payload: Loose[_Payload | None] = None


def of_run(checkpoint: Checkpoint) -> Detail:
    errors = [
        Cell(f"{n.id}: {n.error.message} ({n.error.code})", "bad")
        for n in checkpoint.nodes
        if n.error
    ]
    diagnostics = [Cell(f"{item.kind}: {item.message}", "warn") for item in checkpoint.diagnostics]
    return Detail(
        (prose("Errors", *errors), prose("Diagnostics", *diagnostics)), nodes_of(checkpoint, {})
    )


def of_events(log: Path) -> Detail:
    events = list(each_line(_Event, last_lines(log, files.MIB)[-EVENTS_SHOWN:]))
    rows: list[tuple[Cell | str, ...]] = [
        (
            Cell(local(at, "%m-%d %H:%M:%S") if (at := parse_time(each.at)) else "?", "muted"),
            _told(each),
        )
        for each in events
    ]
    skipped = (
        f"{events[0].seq - 1:,} earlier events are not shown."
        if events and events[0].seq > 1
        else ""
    )
    return Detail((prose("", skipped), table("", (), rows)))


def _told(event: _Event) -> Cell:
    what = event.type.removeprefix("dag.")
    if what == "node.transitioned":
        old = "paused" if event.from_paused else event.old
        what = f"{old} → {'paused' if event.to_paused else event.to}"
    reason = event.reason.get("kind") if isinstance(event.reason, dict) else event.reason
    about = [event.task_id, ", ".join(event.node_ids), event.error and event.error.message, reason]
    extra = "; ".join(str(part) for part in about if part)
    text = " ".join(filter(None, [event.node_id, what, extra and f"({extra})"]))
    return Cell(
        text,
        "bad" if what.endswith("failed") else "good" if what.endswith("completed") else "plain",
    )


def of_cost(store: Store, checkpoint: Checkpoint, tasks: TaskIndex) -> Detail:
    rows: list[tuple[Cell | str, ...]] = [
        (
            node.id,
            price(cost_of(stats), DOLLARS),
            compact_number(sum(tokens)) if (tokens := tokens_of(stats)) else "",
        )
        for node, stats in tasks.attempts(checkpoint.run_id, checkpoint.nodes, store.record)
    ]
    return Detail((table("Each attempt", ("node", "cost", "tokens"), rows),))


def of_node(
    store: Store, run_id: str, checkpoint: Checkpoint, node_id: str, tasks: TaskIndex
) -> Detail:
    node = next((node for node in checkpoint.nodes if node.id == node_id), None)
    if node is None:
        return Detail()
    record, log = store.record(node.task_id), store.log(node.task_id)
    task = record.task if record else None
    stats = latest_stats(checkpoint.run_id, node, store.record)
    attempts = [
        price(cost_of(each), DOLLARS)
        for _, each in tasks.attempts(checkpoint.run_id, [node], store.record)
    ]
    facts = fields(
        "",
        ("error", Cell(f"{node.error.message} ({node.error.code})", "bad") if node.error else None),
        (
            "attempts",
            f"{node.attempt}" + (f" ({', '.join(attempts)})" if len(attempts) > 1 else ""),
        ),
        (
            "model",
            (task and task.model)
            or (node.route and node.route.model)
            or ("unknown" if node.attempt else ""),
        ),
        ("last activity", when(files.mtime(log)) if log else None),
        ("", _last_activity(log)[:300] if log else ""),
        ("tokens", token_text(tokens_of(stats)) if node.attempt else ""),
        ("cost", price(cost_of(stats), DOLLARS) if node.attempt else ""),
    )
    output = node.output
    if result := store.result(run_id, node_id):
        with suppress(FileNotFoundError):
            output = files.read(result)[0][: TEXT_SHOWN * 4].decode(errors="replace")
    return Detail((facts, prose("Prompt", *_shown(node.prompt)), prose("Output", *_shown(output))))


def _last_activity(log: Path) -> str:
    """What the agent last said or did. The engine adds lines of its own, also at the very end."""
    for size in (65_536, 4 * files.MIB):
        for line in each_line(_Activity, reversed(last_lines(log, size))):
            payload = line.payload if line.type in _WORK else None
            if payload and (text := payload.tool or payload.text or payload.message).strip():
                return text
    return ""


def _shown(text: str) -> list[Cell | str]:
    return [text[:TEXT_SHOWN], Cell("The rest is not shown.", "warn") if text[TEXT_SHOWN:] else ""]
