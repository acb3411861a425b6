"""A checkpoint as the model's records."""

import json
from typing import Any, Literal

from collab_tui.model import graph
from collab_tui.model.records import ByPid, Claim, Node, Run, Terms
from collab_tui.model.text import cut
from collab_tui.model.times import moment
from collab_tui.model.verdict import possible_pid
from collab_tui.sources.omo.formats import Checkpoint, NodeSummary, Route, Summary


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
            created_at=moment(node.created_at),
            started_at=moment(node.started_at or None),
            completed_at=moment(node.completed_at or None),
            active_at=activity.get(node.id),
        )
        for node in checkpoint.nodes
    )


def run_of(run_id: str, checkpoint: Summary, activity: dict[str, float]) -> Run:
    states = {node.id: state_of(node) for node in checkpoint.nodes}
    progress = graph.progress(states, [wave.get("nodeIds", ()) for wave in checkpoint.waves])
    return Run(
        run_id,
        checkpoint.name,
        checkpoint.status,
        progress,
        nodes_of(checkpoint, activity) if type(checkpoint) is Checkpoint else None,
        checkpoint.critical_path,
        checkpoint.parent_session_id,
        _first_error(checkpoint) if progress.failed else "",
        checkpoint.pause is not None and checkpoint.pause.reason == "user_stop",
        moment(checkpoint.created_at),
        moment(checkpoint.updated_at),
    )


def _first_error(checkpoint: Summary) -> str:
    for node in checkpoint.nodes:
        if node.state == "failed" and node.error:
            return cut(f"{node.id}: {node.error.message or node.error.code}"[:400], 160)
    return ""


def claim_of(run_id: str, checkpoint: Summary, written_at: float, doubt: str) -> Claim | None:
    """The lease, else the previous holder. A field that is present counts, even as `null`."""
    present = checkpoint.model_fields_set
    if "lease_holder_pid" in present:
        return held_by("lease", checkpoint.lease_holder_pid, run_id, checkpoint, written_at, doubt)
    if "previous_lease_holder_pid" in present and checkpoint.status == "paused":
        pid = checkpoint.previous_lease_holder_pid
        return held_by("previous", pid, run_id, checkpoint, written_at, doubt)
    return None


def held_by(
    role: Literal["lease", "previous", "host"],
    value: Any,
    run_id: str,
    checkpoint: Summary,
    written_at: float,
    doubt: str,
) -> Claim:
    pid = possible_pid(value)
    shown = cut(json.dumps(value)[:80], 24)
    return Claim(
        id=run_id,
        holder=f"pid {shown}",
        pid=pid,
        written_at=written_at,
        role=role,
        subject=checkpoint.name,
        token=f"{role} {shown} {checkpoint.status} {checkpoint.generation}",
        terms=_terms(run_id, checkpoint),
        basis=ByPid(doubt if pid else f"{shown} is not a possible pid"),
    )


def _terms(run_id: str, checkpoint: Summary) -> Terms:
    if checkpoint.run_id != run_id:
        return Terms(
            refusal=f"this file is a copy: the engine keeps the run in {checkpoint.run_id}.json"
        )
    reopen = f"reopen session {checkpoint.parent_session_id}".removesuffix(" ")
    effects = (
        f"This does not resume the run. To resume it, {reopen}.",
        "It only stops a later process with this pid from being taken for the lease holder.",
    )
    if_reused = (
        f"This unblocks the engine but does not resume the run. To resume it, {reopen}.",
        "Both holder pids are dropped, so a fork of that session can no longer adopt the run.",
    )
    refusal = f"the run is {checkpoint.status}, not paused; {reopen} and the engine recovers it"
    if checkpoint.status == "paused":
        return Terms(("dead", "reused", "unknown"), "", effects, if_reused)
    if checkpoint.status == "running":
        return Terms(("reused",), refusal, (), if_reused)
    return Terms(refusal=refusal)
