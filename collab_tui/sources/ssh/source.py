"""The far side's records, one part each. When the link fails so does the source, and the
workspace keeps its last data and opens another."""

import queue
import time
from collections.abc import Iterator
from typing import Any

from collab_tui.model.records import ByPid, Detail, Key, ReportedVerdict, key_of
from collab_tui.model.target import Target
from collab_tui.snapshot import decode, wire
from collab_tui.sources.base import FLUSH, Changed, Part, Source, Watch
from collab_tui.sources.ssh.command import command_for
from collab_tui.sources.ssh.link import Link
from collab_tui.system.files import Unreadable

SILENCE = 6.0
"""The far side gives a sign of life each second."""
CONNECTING = 20.0
NO_DATA = 30.0
"""How long it may give signs of life during its first reading, and nothing else."""


def _basis(word: ReportedVerdict | None, has_pid: bool) -> ByPid | ReportedVerdict:
    return word or ByPid("the far side gave no verdict")


class SshSource(Source):
    def __init__(self, target: Target) -> None:
        command, path = command_for(target)
        self._address = target.address
        self._loading = True
        self._action_ids: dict[Key, list[str]] | None = None
        self._check_at: float | None = None
        self._link = Link(command, self._address, lambda: self.wake())
        self._link.send({"path": path, "all_nodes": target.all_nodes})

    def watched(self) -> Watch:
        return Watch(at=self._check_at)

    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        link, progress_at = self._link, time.monotonic()
        while self._loading or not link.lines.empty():
            try:
                line = link.lines.get(timeout=0.25)
            except queue.Empty:
                self._mind_the_silence(now)
                if time.monotonic() - progress_at > NO_DATA:
                    cause = f"it is connected, but has sent no data for {NO_DATA:g} s"
                    raise Unreadable(self._address, cause) from None
                yield FLUSH
                continue
            progress_at = time.monotonic()
            if isinstance(line, Unreadable):
                raise line
            self._loading = self._loading and line["loading"]
            self.backlog = line.get("backlog", 0)
            dropped = (
                f"{kind}/{name}" for kind, names in line.get("drop", {}).items() for name in names
            )
            parts = {name: Part(name) for name in dropped}
            for record, stale_at in decode.records(line.get("put", {}), _basis):
                name = "/".join(key_of(record))
                parts[name] = Part(name, (record,), as_of=stale_at)
            self._note_actions(line)
            yield from parts.values()
        self._mind_the_silence(now)

    def _note_actions(self, line: dict[str, Any]) -> None:
        if "actions" not in line:  # 0.1.0 does not send them
            return
        known = {} if self._action_ids is None else self._action_ids
        for kind, names in line.get("drop", {}).items():
            for name in names:
                known.pop((kind, name), None)
        for kind, ids_by_record in line["actions"].items():
            known.update(((kind, name), ids) for name, ids in ids_by_record.items())
        self._action_ids = known

    def remote_action_ids(self, key: Key) -> list[str] | None:
        return None if self._action_ids is None else self._action_ids.get(key, [])

    def _mind_the_silence(self, now: float) -> None:
        silent, limit = (
            time.monotonic() - self._link.heard_at,
            SILENCE if self._link.connected else CONNECTING,
        )
        if silent > limit:
            raise Unreadable(self._address, f"no sign of life for {limit:g} s", as_of=now - silent)
        self._check_at = now + limit - silent

    def detail(self, key: Key, section: str) -> Detail:
        answer = self.forward({"call": "detail", "key": key, "section": section})
        detail: Detail = wire.adapter(Detail).validate_python(answer)
        return detail

    def forward(self, question: dict[str, Any]) -> Any:
        return self._link.ask(question)

    def close(self) -> None:
        self._link.close()
