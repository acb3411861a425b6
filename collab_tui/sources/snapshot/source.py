"""Reading a snapshot. It is read-only, and what it says of liveness soon lapses."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from collab_tui.model.blocks import fields, when
from collab_tui.model.records import (
    ByPid,
    Claim,
    Lesson,
    Panel,
    Record,
    ReleasePolicy,
    ReportedVerdict,
    Session,
)
from collab_tui.model.target import Target
from collab_tui.snapshot import decode, wire
from collab_tui.sources.base import Changed, Part, Source, Watch, failed
from collab_tui.sources.caching import Backoff, DeadlineTracker
from collab_tui.sources.snapshots import read_document
from collab_tui.system import files, pids
from collab_tui.system.files import Unreadable
from collab_tui.wording.phrases import join_limited

if TYPE_CHECKING:
    from collab_tui.sources.web import Web

TRUSTED_FOR = 60.0
_READ_ONLY = "a snapshot is read-only"
_NOT_OURS = (
    "the snapshot's pids are not known to be this machine's; local_pids = true says they are"
)


class SnapshotSource(Source):
    def __init__(self, target: Target) -> None:
        self._target = target
        self._web: Web | None = None
        self._pace = Backoff(0.5)
        self._data = b""
        self._generated: tuple[float | None, float] = None, 0
        """What it says of when it was made, and when we first saw that. Its clock may be ahead."""
        self._parts: set[str] = set()
        self._horizon = DeadlineTracker(0)

    def watched(self) -> Watch:
        moments = (self._horizon.next, self._pace.at if self._target.url else None)
        return Watch(
            tuple(filter(None, [self._target.path])), at=min(filter(None, moments), default=None)
        )

    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        try:
            data, modified_at = self._fetch(now)
            self._pace.succeeded(now)
            if data == self._data and not self._horizon.outdated(now):
                return
            document = read_document(wire.types().snapshot, data, self._target.address)
            self._horizon = DeadlineTracker(now)
            if document.get("generated_at") != self._generated[0]:
                self._generated = document.get("generated_at"), now
            parts = self._parts_of(document, modified_at)
        except Unreadable as error:
            self._pace.failed(now)
            self._data, self._horizon = b"", DeadlineTracker(now)
            yield from (failed(name, error) for name in self._parts or {""})
            return
        gone, self._data, self._parts = self._parts - parts.keys(), data, set(parts)
        yield from (*map(Part, gone), *parts.values())

    def _fetch(self, now: float) -> tuple[bytes, float]:
        if path := self._target.path:
            try:
                data, status = files.read(path)
            except FileNotFoundError:
                raise Unreadable(path, "the file is gone") from None
            return data or b" ", status.st_mtime
        from collab_tui.sources.web import Web  # httpx

        self._web = self._web or Web(self._target.url)
        return self._web.get() or b" ", now

    def _parts_of(self, document: dict[str, Any], modified_at: float) -> dict[str, Part]:
        generated_at, setting = document.get("generated_at"), self._target.local_pids
        local = document.get("pid_domain") == pids.domain() if setting is None else setting
        until = min(generated_at or 0, self._generated[1]) + TRUSTED_FOR

        def basis(word: ReportedVerdict | None, has_pid: bool) -> ByPid | ReportedVerdict:
            # A writer on this machine that could not judge a pid had a reason which still holds.
            if has_pid and local and not (word and word.verdict == "unknown"):
                return ByPid(store="ours")
            return (
                word._replace(until=until)
                if word
                else ByPid(_NOT_OURS if has_pid else "no pid or verdict is given")
            )

        about = fields(
            "",
            ("written", when(generated_at or modified_at)),
            ("pids", "probed here" if local else _NOT_OURS),
        )
        groups: dict[float | None, list[Record]] = {
            None: [
                Panel("snapshot", "Snapshot", "Snapshot", "read-only", "muted", (about,), order=200)
            ]
        }
        for record, stale_at in decode.records(self._chosen(document["workspaces"]), basis):
            groups.setdefault(stale_at, []).append(
                self._as_input(record, generated_at or modified_at, until)
            )
        return {
            str(at or ""): Part(str(at or ""), tuple(group), as_of=at)
            for at, group in groups.items()
        }

    def _chosen(self, workspaces: list[dict[str, Any]]) -> dict[str, Any]:
        """One target is one workspace."""
        named = [
            each
            for each in workspaces
            if len(workspaces) == 1 or each.get("name") == self._target.name
        ]
        if not named:
            names = join_limited([each.get("name", "?") for each in workspaces], 8)
            raise Unreadable(
                self._target.address, f"name one of its workspaces ({names}) as NAME=TARGET"
            )
        return named[0]

    def _as_input(self, record: Record, written_at: float, until: float) -> Record:
        match record:
            case Claim():
                return record._replace(
                    terms=ReleasePolicy(refusal=_READ_ONLY),
                    written_at=record.written_at or written_at,
                )
            case Lesson():
                return record._replace(locked=_READ_ONLY)
            case Session() if record.state != "ended" and self._horizon.reached(until):
                return record._replace(
                    state="unknown", evidence=f"last reported {record.state}, too long ago to trust"
                )
        return record

    def close(self) -> None:
        if self._web:
            self._web.close()
