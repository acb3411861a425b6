"""A snapshot's lists as records. Headers and attention are derived again, never taken as given."""

from collections.abc import Callable, Iterator
from typing import Any

from collab_tui.model import graph
from collab_tui.model.records import KINDS, ByPid, Claim, Memory, Proposal, Record, ReportedVerdict
from collab_tui.model.verdict import possible_pid
from collab_tui.snapshot import oversize

Basis = Callable[[ReportedVerdict | None, bool], ByPid | ReportedVerdict]
"""From the verdict that was supplied, and whether there is a pid, to how a claim is judged."""

_RECORDS = {kind: record for record, kind in KINDS.items()} | {"holders": Claim}


def records(workspace: dict[str, Any], basis: Basis) -> Iterator[tuple[Record, float | None]]:
    """Each record, with since when it has been last good data. `workspace` has been validated."""
    run_ids = {run["id"] for run in workspace.get("runs", ())}
    for kind, record in _RECORDS.items():
        for rank, given in enumerate(workspace.get(kind, ())):
            fields = dict(given)
            if fields.pop(oversize.MARK, False):
                continue  # the workspace's problems name it
            stale_at = fields.pop("stale_at", None)
            if kind == "runs":
                fields = _in_our_words(fields)
            if record is Claim:
                fields = _claim(fields, run_ids, basis)
            yield _without_secrets(record(**_defaults(kind, fields, rank) | fields)), stale_at


def _defaults(kind: str, fields: dict[str, Any], rank: int) -> dict[str, Any]:
    match kind:
        case "runs" if "progress" not in fields:
            return {
                "name": "",
                "nodes": (),
                "progress": graph.progress_of(fields.get("nodes") or ()),
            }
        case "runs":
            return {"name": ""}
        case "sessions":
            return {"title": ""}
        case "problems":
            return {"id": f"{fields.get('path', '')} {fields['message']}"}
        case "rules":
            return {"id": fields["lesson"], "rank": rank}
        case "lessons":
            return {"rank": rank}
    return {}


def _in_our_words(run: dict[str, Any]) -> dict[str, Any]:
    """Many an orchestrator writes its states in capitals."""
    if run.get("nodes"):
        run["nodes"] = tuple(
            node._replace(state=node.state.strip().lower()) for node in run["nodes"]
        )
    return run | {"status": run["status"].strip().lower()}


def _claim(fields: dict[str, Any], run_ids: set[str], basis: Basis) -> dict[str, Any]:
    verdict, evidence, zombie = (
        fields.pop("verdict", None),
        fields.pop("evidence", ""),
        fields.pop("zombie", False),
    )
    pid = fields.get("pid")
    word = ReportedVerdict(verdict, evidence or "as reported", zombie) if verdict else None
    defaults = {
        "holder": "?" if pid is None else f"pid {pid}"[:40],
        "role": "lease" if fields["id"] in run_ids else "node",
    }
    return defaults | fields | {"pid": possible_pid(pid), "basis": basis(word, pid is not None)}


def _without_secrets(record: Any) -> Any:
    """What is marked hidden stays so, whatever else its writer put in."""
    if isinstance(record, Memory) and record.hidden:
        return record._replace(title="", tags=(), text="")
    if isinstance(record, Proposal) and record.hidden:
        return record._replace(target="", author="", text="", reason="", issues=())
    return record
