"""The workspace's own files, each at its last good value. collabd rewrites them in place."""

from pathlib import Path
from typing import Any

from collab_tui.model.records import Problem
from collab_tui.sources.base import Changed
from collab_tui.sources.collabd import formats
from collab_tui.sources.collabd.layout import Layout
from collab_tui.sources.kept import Kept
from collab_tui.sources.parsing import each_line, parser
from collab_tui.system import files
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
        self.goal = Kept(folder / "goal.json", parser(formats.Goal))
        self.ledger = Kept(folder / "tasks.json", parser(formats.Ledger))
        self.graph = Kept(layout.graph, parser(formats.Graph))
        self.blocked = Kept(folder / "blocked.json", parser(formats.Blocked))
        self.queue = Kept(folder / "queue.json", parser(formats.Queue))
        self.state = Kept(folder / "collabd-state.json", parser(formats.State))
        self.heartbeat = Kept(layout.heartbeat, parser(formats.Heartbeat))
        self.need_user = Kept(folder / "NEED-USER.md", _prose, files.MIB)
        self.alerts = [Kept(folder / name, _prose, files.MIB) for name in ALERT_FILES]
        self.stop = Kept(folder / "guard.stop", _text)
        self.wake_lock = Kept(folder / "wake.lock", _text)
        self.round_stamp = Kept(folder / "collabd-once.stamp", _text)
        self.gate_stamp = Kept(folder / "gate-done.stamp", _text)
        self.deliveries = Kept(folder / "wakeups.jsonl", self._deliveries, limit=None)
        self._all: list[Kept[Any]] = [
            *(kept for kept in vars(self).values() if isinstance(kept, Kept)),
            *self.alerts,
        ]

    @staticmethod
    def _deliveries(_: bytes, path: Path) -> list[formats.Delivery]:
        return list(each_line(formats.Delivery, last_lines(path, 16_384)))[-_DELIVERIES:]

    def refresh(self, changed: Changed) -> bool:
        return sum(kept.refresh(changed) for kept in self._all) > 0

    @property
    def problems(self) -> list[Problem]:
        return [kept.problem for kept in self._all if kept.problem]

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
