"""The Releases view: the releases and undos that the journal has for a workspace."""

from typing import Any

from collab_tui.model.blocks import Block, fields
from collab_tui.model.records import Detail, Release
from collab_tui.model.times import local
from collab_tui.views.lines import span, tone_of
from collab_tui.views.view import Column, Row, View, age_span
from collab_tui.wording.phrases import phrase


class Releases(View):
    id = "Releases"
    title = "Releases"
    action = kind = "releases"
    columns = (
        Column(
            "ago",
            7,
            lambda row: age_span(row, row.record.at),
            sort=lambda row: -(row.record.at or 0),
            right=True,
        ),
        Column("action", 7, lambda row: span(row.record.action)),
        Column("claim", 10, lambda row: span(row.record.subject or row.record.claim), stretch=2),
        Column("holder", 12, lambda row: span(row.record.holder, "muted"), stretch=1, drop=1),
        Column("outcome", 9, lambda row: span(row.record.outcome, tone_of(row.record.outcome))),
    )

    def order(self, row: Row) -> Any:
        return -(row.record.at or 0)

    def name(self, row: Row) -> str:
        release: Release = row.record
        template = "undo of {claim}" if release.action == "undo" else "release of {claim}"
        return phrase(template, claim=release.subject or release.claim)

    def describe(self, row: Row, detail: Detail | None) -> list[Block]:
        release: Release = row.record
        return [
            fields(
                "",
                ("when", local(release.at) if release.at else ""),
                ("holder", release.holder),
                ("verdict", release.verdict),
                ("outcome", release.outcome),
                ("", release.message),
                ("claim", release.claim),
            )
        ]
