"""The workspace's own files, each at its last good value. collabd rewrites them in place."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import Any

from collab_tui.model.records import Problem
from collab_tui.sources.base import Changed
from collab_tui.sources.caching import CachedFile
from collab_tui.sources.collabd import formats
from collab_tui.sources.collabd.layout import Layout
from collab_tui.sources.parsing import M, each_line, parse, parser
from collab_tui.system import files, replies
from collab_tui.system.tail import last_lines

ALERT_FILES = ("STALL.md", "READY.md", "VACUUM.md")
_DELIVERIES = 10


def _text(data: bytes, path: Path) -> str:
    return data.decode("utf-8-sig", "replace").strip()


def _prose(data: bytes, path: Path) -> str:
    if text := files.decode(data, path).strip():
        return text
    raise files.Unreadable(path, "the file is empty")


class Inbox:
    def __init__(self, layout: Layout) -> None:
        folder = layout.inbox
        self._had_bom: dict[Path, bool] = {}
        self.config = self._json(layout.config_path, formats.Config)
        self.goal = self._json(folder / "goal.json", formats.Goal)
        self.ledger = self._json(folder / "tasks.json", formats.Ledger)
        self.graph = self._json(layout.graph, formats.Graph)
        self.blocked = self._json(folder / "blocked.json", formats.Blocked)
        self.queue = CachedFile(folder / "queue.json", parser(formats.Queue))
        self.state = self._json(folder / "collabd-state.json", formats.State)
        self.heartbeat = CachedFile(layout.heartbeat, parser(formats.Heartbeat))
        self.need_user = CachedFile(folder / "NEED-USER.md", _prose, files.MIB)
        self.alerts = [CachedFile(folder / name, _prose, files.MIB) for name in ALERT_FILES]
        self.stop = CachedFile(folder / "guard.stop", _text)
        self.wake_lock = CachedFile(folder / "wake.lock", _text)
        self.round_stamp = CachedFile(folder / "collabd-once.stamp", _text)
        self.gate_stamp = CachedFile(folder / "gate-done.stamp", _text)
        self.deliveries = CachedFile(folder / "wakeups.jsonl", self._deliveries, limit=None)
        self._all: list[CachedFile[Any]] = [
            *(kept for kept in vars(self).values() if isinstance(kept, CachedFile)),
            *self.alerts,
        ]
        self.reply_copy = CachedFile(replies.copy_path(self.need_user.path), _text, files.MIB)

    def _json(self, path: Path, model: type[M]) -> CachedFile[M]:
        """A file that collabd itself reads, and so one in which a BOM matters."""

        def parse_noting_bom(data: bytes, path: Path) -> M:
            self._had_bom[path] = data.startswith(BOM_UTF8)
            return parse(model, data, path)

        return CachedFile(path, parse_noting_bom)

    @property
    def with_bom(self) -> set[Path]:
        """The files that collabd takes for empty, though we can read them."""
        return {k.path for k in self._all if k.value is not None and self._had_bom.get(k.path)}

    @staticmethod
    def _deliveries(_: bytes, path: Path) -> list[formats.Delivery]:
        return list(each_line(formats.Delivery, last_lines(path, 16_384)))[-_DELIVERIES:]

    def refresh(self, changed: Changed) -> bool:
        with_bom = self.with_bom
        differences = [kept.refresh(changed) for kept in self._all]
        if self.need_user.value is not None:
            differences.append(self.reply_copy.refresh(changed))
        return any(differences) or with_bom != self.with_bom

    @property
    def problems(self) -> list[Problem]:
        in_use = self._all if self.need_user.value is None else [*self._all, self.reply_copy]
        return [kept.problem for kept in in_use if kept.problem]

    @property
    def entries(self) -> dict[str, formats.Entry]:
        return self.ledger.value.root if self.ledger.value else {}

    @property
    def roles(self) -> formats.State:
        return self.state.value or formats.State()

    @property
    def reasons(self) -> dict[str, str]:
        """Why each node in blocked.json is blocked."""
        blocked = self.blocked.value.root if self.blocked.value else {}
        return {name: str(reason) for name, reason in blocked.items()}

    @property
    def last_round_at(self) -> float | None:
        """Only rounds that a hook fires touch the stamp; all of them write the queue."""
        return max(
            filter(None, (self.round_stamp.modified_at, self.queue.modified_at)), default=None
        )
