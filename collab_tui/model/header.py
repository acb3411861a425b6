"""A run's header, and the notes that say what the header cannot."""

from typing import NamedTuple

from collab_tui.model.records import FINISHED, Claim, Node, Run
from collab_tui.model.text import join_limited, one_line, truncate
from collab_tui.model.verdict import STALE, Judgement

NAME_WIDTH = 32
SILENCE = 600.0

_ICONS = {
    "running": "▶",
    "pending": "◌",
    "waiting": "◌",
    "scheduled": "◔",
    "ready": "◔",
    "blocked": "⊟",
    "completed": "✓",
    "failed": "✗",
    "skipped": "⊘",
    "cancelled": "⊘",
    "paused": "⏸",
}


class JudgedClaim(NamedTuple):
    """A claim with its verdict."""

    claim: Claim
    judgement: Judgement

    @property
    def listed(self) -> bool:
        """Whether it counts as a claim, rather than only as a note on its run."""
        role = self.claim.role
        return role in ("lease", "node") or (role, self.judgement.verdict) == ("previous", "reused")


def status(run: Run, holder: JudgedClaim | None) -> str:
    if run.status != "paused":
        return truncate(one_line(run.status), NAME_WIDTH)
    if holder and holder.claim.role == "lease" and holder.judgement.verdict == "alive":
        return "resuming"
    if run.progress.running:
        return f"suspended · {run.progress.running} active"
    return "paused"


def icon(state: str) -> str:
    return _ICONS.get(state, "○")


def run_icon(run: Run) -> str:
    return "·" if run.status == "paused" else icon(run.status)


def tally(run: Run) -> str:
    wave, waves, done, total, running, failed = run.progress
    return (
        f"wave {wave}/{waves} {done}/{total} done"
        + (f", {running} running" if running else "")
        + (f", {failed} failed" if failed else "")
    )


def title(run: Run) -> str:
    return truncate(one_line(run.name) or one_line(run.id), NAME_WIDTH)


def header(run: Run, holder: JudgedClaim | None) -> str:
    return f"{run_icon(run)} {title(run)} {status(run, holder)} {tally(run)}"


def notes(run: Run, holder: JudgedClaim | None, now: float) -> list[str]:
    if run.status in FINISHED:
        reviving = run.status == "failed" and run.progress.running
        if reviving and holder and holder.judgement.verdict == "alive":
            return [f"being revived by {holder.claim.holder}"]
        return []
    found = _holder_notes(run, holder) if holder else []
    if silent := silent_nodes(run, holder, now):
        found.append(f"{join_limited([one_line(node.id) for node in silent], 2)} silent over 10m")
    return found


def _holder_notes(run: Run, holder: JudgedClaim) -> list[str]:
    claim, judgement = holder
    found = []
    if run.status != "paused" and judgement.verdict in STALE:
        found.append("host gone")
    if judgement.verdict == "unknown":
        found.append("holder unknown")
    elif judgement.verdict == "reused" and claim.role != "host":
        found.append("pid reused, engine blocked")
    elif judgement.zombie:
        found.append("zombie holder, engine blocked")
    elif judgement.verdict == "alive" and run.status == "paused" and claim.role != "lease":
        found.append(f"held back by live {claim.holder}")
    return found


def expected_nodes(run: Run, holder: JudgedClaim | None) -> list[tuple[Node, float]]:
    """The nodes that should be showing signs of work, each with when it counts as silent."""
    driven = run.status == "running" or status(run, holder) == "resuming"
    if not driven or (holder and holder.judgement.verdict in STALE):
        return []
    return [
        (node, node.active_at + SILENCE)
        for node in run.nodes or ()
        if node.state == "running" and node.active_at is not None
    ]


def silent_nodes(run: Run, holder: JudgedClaim | None, now: float) -> list[Node]:
    return [node for node, limit in expected_nodes(run, holder) if now >= limit]
