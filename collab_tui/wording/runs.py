"""A run's header, and the notes on the run and its nodes."""

from collections.abc import Iterable

from collab_tui.model.header import NAME_WIDTH, Note, NoteCode, judged_status, run_icon
from collab_tui.model.records import Node, Run
from collab_tui.model.report import Report
from collab_tui.model.text import one_line, truncate
from collab_tui.model.verdict import JudgedClaim
from collab_tui.wording.phrases import clauses, join_limited, phrase, plural_phrase

_PAUSED_STATUSES = {
    "resuming": "resuming",
    "suspended": "suspended · {count} active",
    "paused": "paused",
}
_NOTES: dict[NoteCode, str] = {
    "being_revived": "being revived by {holder}",
    "host_gone": "host gone",
    "holder_unknown": "holder unknown",
    "pid_reused": "pid reused, engine blocked",
    "holder_zombie": "zombie holder, engine blocked",
    "held_back": "held back by live {holder}",
    "nodes_silent": "{nodes} silent over 10m",
}


def header(run: Run, holder: JudgedClaim | None) -> str:
    """The whole header, as `status` and the JSON give it."""
    return f"{run_icon(run)} {title(run)} {status(run, holder)} {progress(run)}"


def title(run: Run) -> str:
    """The run's name, or else its id, cut to fit a header."""
    return truncate(one_line(run.name) or one_line(run.id), NAME_WIDTH)


def status(run: Run, holder: JudgedClaim | None) -> str:
    """The judged status, such as `suspended · 2 active`."""
    if run.status != "paused":
        return truncate(one_line(run.status), NAME_WIDTH)
    return phrase(_PAUSED_STATUSES[judged_status(run, holder)], count=run.progress.running)


def progress(run: Run) -> str:
    """The header's counts, such as `wave 2/3 4/9 done, 1 running`."""
    wave, waves, done, total, running, failed = run.progress
    done_so_far = phrase(
        "wave {wave}/{waves} {done}/{total} done", wave=wave, waves=waves, done=done, total=total
    )
    return clauses(
        [
            done_so_far,
            phrase("{count} running", count=running) if running else "",
            phrase("{count} failed", count=failed) if failed else "",
        ]
    )


def summary(run: Run, holder: JudgedClaim | None) -> str:
    """The status and how far the run has come, such as `running, 4 of 10 done`."""
    _, _, done, total, _, _ = run.progress
    counts = phrase("{done} of {total} done", done=done, total=total) if total else ""
    return clauses([status(run, holder), counts])


def notes(found: Iterable[Note]) -> list[str]:
    return [_note(note) for note in found]


def _note(note: Note) -> str:
    if note.code == "stale_claims":
        return plural_phrase("{count:,} stale claim", "{count:,} stale claims", len(note.node_ids))
    nodes = join_limited([one_line(node_id) for node_id in note.node_ids], 2)
    return phrase(_NOTES[note.code], holder=note.holder, nodes=nodes)


def with_claim_notes(report: Report, nodes: Iterable[Node]) -> list[Node]:
    """The same nodes, except that one whose claim is not alive has that as its note."""
    result = []
    for node in nodes:
        holder = report.holder_of_node(node)
        if holder and holder.judgement.verdict != "alive":
            node = node._replace(note=phrase("claim {verdict}", verdict=holder.judgement.verdict))
        result.append(node)
    return result
