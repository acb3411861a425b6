"""What the operator is told before an action is done, in a dialog or at a prompt."""

from collections.abc import Sequence

from collab_tui.model.actions import Action
from collab_tui.model.blocks import Block, Cell, fields, prose, table, when
from collab_tui.model.header import JudgedClaim
from collab_tui.model.permission import requires_force
from collab_tui.model.records import Record, Release
from collab_tui.views.claims import subject, verdict_cell
from collab_tui.wording.releases import effects
from collab_tui.wording.verdicts import evidence
from collab_tui.workspace.workspace import Workspace


def about_release(chosen: list[tuple[Workspace, JudgedClaim]]) -> list[Block]:
    if len(chosen) == 1:
        workspace, holder = chosen[0]
        facts = fields(
            "",
            ("workspace", workspace.target.name),
            ("claim", subject(holder)),
            ("holder", verdict_cell(holder)),
            ("evidence", evidence(holder.judgement)),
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
    forced = [holder for _, holder in chosen if len(chosen) > 1 and requires_force(holder)]
    said = dict.fromkeys(
        f"{subject(each)} takes force: {evidence(each.judgement)}." for each in forced
    )
    for workspace in dict.fromkeys(workspace for workspace, _ in chosen):
        released = [holder for owner, holder in chosen if owner is workspace]
        said |= dict.fromkeys(effects(released, workspace.report.claims_shown.values()))
    doubtful = any(requires_force(h) and h.judgement.verdict != "reused" for _, h in chosen)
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


def about_action(
    workspace: Workspace, action: Action, rows: Sequence[tuple[str, Record]]
) -> list[Block]:
    """The content of the dialog for a source's action. Each row is a name and its record."""
    affected = [] if action.whole_store else [_record_field(*row) for row in rows]
    return [
        fields("", ("workspace", workspace.target.name), *affected),
        prose("", action.confirmation),
    ]


def _record_field(name: str, record: Record) -> tuple[str, str]:
    """A label and a value that identify a record, such as `lesson` and `Slow CI (L3, active)`."""
    facts = [record.id] if record.id != name else []
    if status := getattr(record, "status", "") or getattr(record, "state", ""):
        facts.append(status)
    return type(record).__name__.lower(), f"{name} ({', '.join(facts)})" if facts else name
