"""What the operator is told before a release or an undo, in a dialog or at a prompt."""

from collab_tui.model.blocks import Block, Cell, fields, prose, table, when
from collab_tui.model.header import Holder
from collab_tui.model.permission import effects, needs_force
from collab_tui.model.records import Lesson, Release
from collab_tui.views.claims import subject, verdict_cell
from collab_tui.workspace.workspace import Workspace


def about_release(chosen: list[tuple[Workspace, Holder]]) -> list[Block]:
    if len(chosen) == 1:
        workspace, holder = chosen[0]
        facts = fields(
            "",
            ("workspace", workspace.target.name),
            ("claim", subject(holder)),
            ("holder", verdict_cell(holder)),
            ("evidence", holder.judgement.evidence),
        )
    else:
        facts = table(
            "",
            ("workspace", "claim", "holder", "evidence"),
            [(w.target.name, subject(h), verdict_cell(h), h.judgement.evidence) for w, h in chosen],
        )
    said: dict[str, None] = {}
    for workspace in dict.fromkeys(workspace for workspace, _ in chosen):
        released = [holder for owner, holder in chosen if owner is workspace]
        said |= dict.fromkeys(effects(released, workspace.report.listed.values()))
    doubtful = any(needs_force(h) and h.judgement.verdict != "reused" for _, h in chosen)
    warning = Cell("The holder may still be working, and will not be stopped.", "warn")
    return [facts, prose("", warning if doubtful else "", *said)]


def about_undo(workspace: Workspace, release: Release) -> list[Block]:
    return [
        fields(
            "",
            ("workspace", workspace.target.name),
            ("claim", release.subject or release.claim),
            ("holder", f"{release.holder} · was {release.verdict}"),
            ("released", when(release.at)),
        ),
        prose("", "This puts the claim back as it was, unless something has changed since."),
    ]


_CHANGES = {
    "resolve": "It leaves the agents' briefing, and becomes active again if it happens again.",
    "mute": "It leaves the agents' briefing and stays muted, though it is still counted.",
    "reactivate": "It goes back into the agents' briefing.",
    "refresh": "The plugin writes this week's daily and weekly summaries again.",
}


def about_change(workspace: Workspace, lesson: Lesson, action: str) -> list[Block]:
    named = "" if action == "refresh" else f"{lesson.title} ({lesson.id}, {lesson.status})"
    return [
        fields("", ("workspace", workspace.target.name), ("lesson", named)),
        prose("", _CHANGES[action]),
    ]
