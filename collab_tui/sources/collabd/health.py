"""The Health view: the daemon, its rounds, and its alert files."""

from collections.abc import Iterator

from collab_tui.model.blocks import Cell, Tone, fields, prose, when
from collab_tui.model.records import Alert, ByPid, Panel, Record
from collab_tui.model.times import parse_time
from collab_tui.model.verdict import STALE, judge_pid, possible_pid
from collab_tui.sources.collabd.scene import Scene
from collab_tui.system.pids import Prober

HEARTBEAT_LIFE = 90.0
_ROUND_IS_RECENT = 900.0
_WAKE_LOCK_LIFE = 120.0
_MEANINGS = {
    "确定性静默": "nobody is working and nothing is due within an hour",
    "卡住": "sessions are active, but there has been no result",
    "脱节": "no activity and no result",
    "READY.md": "nodes are ready, but nobody is working",
    "VACUUM.md": "the service is down and nobody is working",
}


def daemon(scene: Scene, basis: ByPid) -> tuple[list[Record], int | None]:
    """Its panel and alert, and its pid while that lives. Up takes a live pid and a fresh beat."""
    kept = scene.inbox.heartbeat
    beat, state, evidence = kept.value, "no heartbeat file", "the older collabd writes none"
    pid = beat_at = None
    if beat is not None:
        beat_at = (
            parse_time(beat.ts) or parse_time(beat.ts, per_second=1000) or parse_time(beat.ts_h)
        )
        if beat_at and not scene.horizon.reached(beat_at - HEARTBEAT_LIFE):
            beat_at = None  # a time in the future says nothing of the present
        pid = possible_pid(beat.pid)
        verdict = judge_pid(
            basis,
            Prober()(pid) if pid and not basis.unverifiable_reason else None,
            kept.modified_at,
        )
        evidence = f"pid {pid or '?'} {verdict.verdict}: {verdict.evidence}"
        if verdict.verdict in STALE or (
            beat_at and scene.horizon.reached(beat_at + HEARTBEAT_LIFE)
        ):
            state = "stale, pid gone" if verdict.verdict in STALE else "stale"
        else:
            state = "up" if verdict.verdict == "alive" and beat_at else "unknown"
        pid = pid if verdict.verdict == "alive" else None
    elif kept.problem:
        state, evidence = "unknown", kept.problem.message
    stop = scene.inbox.stop
    if state != "up" and stop.value is not None:
        state, evidence = "stopped on purpose", "guard.stop is present"
    elif state != "up" and stop.problem:
        state, evidence = "unknown", f"{evidence}; guard.stop cannot be read"
    stale = state.startswith("stale")
    tone: Tone = (
        "good" if state == "up" else "bad" if stale else "muted" if "stopped" in state else "warn"
    )
    block = fields("", ("evidence", evidence), ("heartbeat", when(beat_at)), *_rounds(scene))
    records: list[Record] = [Panel("daemon", "Health", "Daemon", state, tone, (block,), order=30)]
    if stale and scene.goal_open:
        cause, left = f"{state}, and the goal is open", len(scene.plan.nodes) - len(scene.plan.done)
        records.append(
            Alert(
                "daemon",
                "critical",
                "collabd",
                cause,
                "restart it",
                beat_at,
                left,
                "panels",
                "daemon",
            )
        )
    return records, pid


def _rounds(scene: Scene) -> Iterator[tuple[str, Cell | str | None]]:
    last, lock = scene.inbox.last_round_at, scene.inbox.wake_lock
    overdue = last is None or scene.horizon.reached(last + _ROUND_IS_RECENT)
    unreadable = scene.inbox.round_stamp.problem or scene.inbox.queue.problem
    otherwise = Cell("unknown" if unreadable else "none recorded", "warn")
    yield "last round", when(last, "warn" if overdue else "plain") or otherwise
    taken = lock.modified_at or 0
    if lock.problem:
        yield "wake lock", Cell("unknown", "warn")
    elif lock.value in (None, "", "free") or scene.horizon.reached(taken + _WAKE_LOCK_LIFE):
        yield "wake lock", "free"
    else:
        yield "wake lock", Cell(f"held by {(lock.value or '')[:60]}, taken", "active", taken)
    others = sum(not row.ours for row in scene.host.working)
    yield "other sessions", "unknown" if scene.host.problem else f"{others} working on this host"
    if scene.layout.elsewhere:
        yield (
            "config",
            Cell(f"written for {scene.layout.elsewhere}; this folder is read instead", "warn"),
        )


def alert_files(scene: Scene) -> Panel:
    rows: list[tuple[str, Cell | str | None]] = []
    for kept in scene.inbox.alerts:
        if kept.value is not None:
            heading = kept.value.partition("\n")[0].lstrip("# ").strip()
            meaning = next(
                (text for sign, text in _MEANINGS.items() if sign in heading + kept.path.name), ""
            )
            rows += [
                (kept.path.stem, Cell(f"{meaning or 'written'},", "warn", kept.modified_at)),
                ("", heading),
            ]
        elif kept.problem:
            rows.append((f"{kept.path.stem} unknown", Cell(kept.problem.message, "warn")))
    summary = ", ".join(label for label, _ in rows if label) or "none"
    scope = Cell("collabd raises these from the whole host, not from this workspace.", "muted")
    blocks = (fields("", *rows), prose("", scope)) if rows else ()
    return Panel(
        "alerts", "Health", "Alert files", summary, "warn" if rows else "good", blocks, order=32
    )
