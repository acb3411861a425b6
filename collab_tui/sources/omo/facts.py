"""A checkpoint as the model's records."""

import json
from typing import Any, Literal

from collab_tui.model import graph
from collab_tui.model.records import ByPid, Claim, Node, ReleasePolicy, Run
from collab_tui.model.text import truncate
from collab_tui.model.times import parse_time
from collab_tui.model.verdict import possible_pid
from collab_tui.sources.omo.advice import recovery_of
from collab_tui.sources.omo.formats import Checkpoint, NodeSummary, Route, Summary

_PID_MOVED = (
    "A release only keeps the run from reading `resuming` if another process gets this pid. "
    "The engine still takes the pid for the run's holder.",
)
_VALUE_DROPPED = ("The value is dropped, so the engine no longer takes it for a holder.",)
_PIDS_DROPPED = (
    "A release unblocks the engine. Both holder pids are dropped, "
    "so a fork of that session can no longer adopt the run.",
)


def state_of(node: NodeSummary) -> str:
    return "paused" if node.paused and node.state == "running" else node.state


def route_text(route: Route | None) -> str:
    if route is None:
        return ""
    if route.kind == "agent":
        return f"agent:{route.agent}" + (f"({route.model})" if route.model else "")
    return f"category:{route.category}" if route.kind == "category" else route.kind


def nodes_of(checkpoint: Checkpoint, activity: dict[str, float]) -> tuple[Node, ...]:
    return tuple(
        Node(
            id=node.id,
            state=state_of(node),
            depends_on=node.depends_on,
            label=node.label,
            route=route_text(node.route),
            attempt=node.attempt,
            created_at=parse_time(node.created_at),
            started_at=parse_time(node.started_at or None),
            completed_at=parse_time(node.completed_at or None),
            active_at=activity.get(node.id),
        )
        for node in checkpoint.nodes
    )


def run_of(run_id: str, checkpoint: Summary, activity: dict[str, float]) -> Run:
    states = {node.id: state_of(node) for node in checkpoint.nodes}
    progress = graph.progress(states, [wave.get("nodeIds", ()) for wave in checkpoint.waves])
    return Run(
        id=run_id,
        name=checkpoint.name,
        status=checkpoint.status,
        progress=progress,
        nodes=nodes_of(checkpoint, activity) if type(checkpoint) is Checkpoint else None,
        critical_path=checkpoint.critical_path,
        session=checkpoint.parent_session_id,
        error=_first_error(checkpoint) if progress.failed else "",
        stopped_by_user=checkpoint.is_stopped_by_user,
        created_at=parse_time(checkpoint.created_at),
        updated_at=parse_time(checkpoint.updated_at),
        recovery=recovery_of(checkpoint, has_running_node=progress.running > 0),
    )


def _first_error(checkpoint: Summary) -> str:
    for node in checkpoint.nodes:
        if node.state == "failed" and node.error:
            return truncate(f"{node.id}: {node.error.message or node.error.code}"[:400], 160)
    return ""


def claim_of(run: Run, checkpoint: Summary, written_at: float, basis: ByPid) -> Claim | None:
    """The lease, else the previous holder. A field that is present counts, even as `null`."""
    present = checkpoint.model_fields_set
    if "lease_holder_pid" in present:
        return held_by("lease", checkpoint.lease_holder_pid, run, checkpoint, written_at, basis)
    if "previous_lease_holder_pid" in present and checkpoint.status == "paused":
        pid = checkpoint.previous_lease_holder_pid
        return held_by("previous", pid, run, checkpoint, written_at, basis)
    return None


def held_by(
    role: Literal["lease", "previous", "host"],
    value: Any,
    run: Run,
    checkpoint: Summary,
    written_at: float,
    basis: ByPid,
) -> Claim:
    pid = possible_pid(value)
    shown = truncate(json.dumps(value)[:80], 24)
    return Claim(
        id=run.id,
        holder=f"pid {shown}",
        pid=pid,
        written_at=written_at,
        role=role,
        subject=checkpoint.name,
        token=f"{role} {shown} {checkpoint.status} {checkpoint.generation}",
        terms=_terms(run, checkpoint, pid),
        basis=basis if pid else ByPid(f"{shown} is not a possible pid"),
        recovery=run.recovery if checkpoint.run_id == run.id else None,
        run_session=run.session,
    )


def _terms(run: Run, checkpoint: Summary, pid: int | None) -> ReleasePolicy:
    if checkpoint.run_id != run.id:
        return ReleasePolicy(
            refusal=f"this file is a copy: the engine keeps the run in {checkpoint.run_id}.json"
        )
    terms = ReleasePolicy(refusal=f"the run is {run.status}, not paused")
    if run.status == "running":
        return terms._replace(verdicts=("reused",), if_reused=_PIDS_DROPPED)
    if run.status != "paused":
        return terms
    return terms._replace(
        verdicts=("dead", "reused", "unknown"),
        refusal="",
        effects=_PID_MOVED if pid else _VALUE_DROPPED,
        if_reused=_PIDS_DROPPED,
    )
