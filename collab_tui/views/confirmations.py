"""What the operator is told before a release or an undo, in a dialog or at a prompt."""

from collab_tui.model.blocks import Block, Cell, fields, prose, table, when
from collab_tui.model.header import JudgedClaim
from collab_tui.model.permission import effects, needs_force
from collab_tui.model.records import Lesson, Release
from collab_tui.views.claims import subject, verdict_cell
from collab_tui.workspace.workspace import Workspace


def about_release(chosen: list[tuple[Workspace, JudgedClaim]]) -> list[Block]:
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
            ("verdict", "workspace", "claim", "holder"),
            [
                (
                    verdict_cell(h)._replace(text=h.judgement.verdict),
                    w.target.name,
                    subject(h),
                    h.claim.holder,
                )
                for w, h in chosen
            ],
        )
    forced = [holder for _, holder in chosen if len(chosen) > 1 and needs_force(holder)]
    said = dict.fromkeys(
        f"{subject(each)} takes force: {each.judgement.evidence}." for each in forced
    )
    for workspace in dict.fromkeys(workspace for workspace, _ in chosen):
        released = [holder for owner, holder in chosen if owner is workspace]
        said |= dict.fromkeys(effects(released, workspace.report.claims_shown.values()))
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
        prose("Passed over, since they cannot be undone", *release.passed_over),
    ]


_CHANGES = {
    "resolve": "It leaves the agents' briefing, and becomes active again if it happens again.",
    "mute": "It leaves the agents' briefing and stays muted, though it is still counted.",
    "reactivate": "It goes back into the agents' briefing.",
    "refresh": "The plugin writes this week's daily and weekly summaries again.",
}


def about_change(workspace: Workspace, lessons: list[Lesson], action: str) -> list[Block]:
    named = [
        ("lesson", f"{it.title} ({it.id}, {it.status})") for it in lessons if action != "refresh"
    ]
    return [
        fields("", ("workspace", workspace.target.name), *named),
        prose("", _CHANGES[action]),
    ]
