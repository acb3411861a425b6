"""`status --json --watch`: a snapshot, then changes, one JSON document a line."""

import asyncio
import json
import sys
import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import Any

from collab_tui.actions.catalogue import offered
from collab_tui.config.invocation import Invocation
from collab_tui.model.records import Key
from collab_tui.model.target import Target
from collab_tui.model.times import iso
from collab_tui.snapshot import encode
from collab_tui.system import pids
from collab_tui.workspace.dismissals import Dismissals
from collab_tui.workspace.fleet import Fleet
from collab_tui.workspace.workspace import Workspace

_RECORDS_A_LINE = 200
"""A long line would hold up the reader's keys while it is parsed."""


class Stream:
    """With `for_ssh`, the first snapshot is empty and the first reading comes as changes."""

    def __init__(
        self, targets: Iterable[Target], invocation: Invocation, for_ssh: bool = False
    ) -> None:
        self.ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.fleet = Fleet(self._changed, self._tick, shared=invocation.shared)
        self._begun = False
        self._for_ssh = for_ssh
        self._dismissals = Dismissals(invocation.state_folder)
        self.fleet.open(targets)
        self.fleet.start()
        if for_ssh:
            self._begin()

    async def run(self) -> None:
        try:
            await self.ended
        finally:
            self.fleet.close()

    def end(self) -> None:
        if not self.ended.done():
            self.ended.set_result(None)

    def write(self, kind: str, **content: Any) -> None:
        if self.ended.done():
            return
        document = {
            "schema": encode.SCHEMA,
            "type": kind,
            "generated_at": iso(time.time()),
            **content,
        }
        try:
            sys.stdout.write(json.dumps(document, separators=(",", ":")) + "\n")
            sys.stdout.flush()
        except OSError as error:  # the reader has gone
            self.ended.set_exception(BrokenPipeError(error))

    def _tick(self) -> None:
        if self._begun:
            self.write("alive")
        elif not self.fleet.workspaces:
            self._begin()

    def _begin(self) -> None:
        self._begun = True
        reports = [(each.target, each.report) for each in self.fleet.workspaces]
        self.write("snapshot", **encode.document(reports, time.time(), pids.domain()))

    def _changed(self, workspace: Workspace, keys: set[Key]) -> None:
        self._dismissals.apply(workspace)
        if self._begun:
            remaining = iter(sorted(keys))
            batches = [*iter(lambda: list(islice(remaining, _RECORDS_A_LINE)), [])] or [[]]
            for batch in batches:
                self._write_change(
                    workspace, batch, _is_loading(workspace) or batch is not batches[-1]
                )
        elif not any(map(_is_loading, self.fleet.workspaces)):
            self._begin()

    def _write_change(self, workspace: Workspace, keys: list[Key], loading: bool) -> None:
        report, put, drop = workspace.report, defaultdict(list), defaultdict(list)
        for kind, name in keys:
            if kind == "attention" and name in report.open_alerts:
                put[kind].append(encode.alert(workspace.target, report, report.open_alerts[name]))
            elif name in report.tables.get(kind, ()):
                where, record = encode.record(report, (kind, name), workspace.clock())
                put[where].append(record)
                if kind == "claims":  # it may have moved from the one list to the other
                    drop["holders" if where == "claims" else "claims"].append(record["id"])
            else:
                for where in ("claims", "holders") if kind == "claims" else (kind,):
                    drop[where].append(encode.to_json(name))
        name = encode.to_json(workspace.target.name)
        extras = {"actions": _action_ids(workspace, keys)} if self._for_ssh else {}
        self.write(
            "change",
            workspace=name,
            drop=drop,
            put=put,
            loading=loading,
            backlog=workspace.backlog or workspace.files_to_index,
            **extras,
        )


def _action_ids(workspace: Workspace, keys: list[Key]) -> dict[str, dict[str, list[str]]]:
    """The ids of the actions on offer, by kind and record id, for the records that have any."""
    found: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for kind, record_id in keys:
        if actions := offered(workspace, (kind, record_id)):
            found[kind][encode.to_json(record_id)] = [action.id for action in actions]
    return found


def _is_loading(workspace: Workspace) -> bool:
    """A reader of the stream takes its end of loading to mean that the totals are whole."""
    return workspace.loading or workspace.files_to_index > 0


async def watch(targets: Iterable[Target], invocation: Invocation) -> None:
    await Stream(targets, invocation).run()
