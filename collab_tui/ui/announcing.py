"""Notifications: once for each new condition, and none for what was there at launch."""

import asyncio
import os
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakSet

from collab_tui.model import attention
from collab_tui.model.attention import AttentionItem
from collab_tui.model.records import Key
from collab_tui.model.text import one_line, truncate
from collab_tui.wording.alerts import message
from collab_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from collab_tui.ui.app import Dashboard

SETTLE = 0.6
"""A file that is caught half written is a problem for a moment, and that is no news."""
_MOST = 3
_OWN_DOING = 5.0
_SAME_OUTAGE = 30.0
"""Seconds within which all the tabs of a host find that it is out of touch."""


def _condition(alert: AttentionItem) -> tuple[str, str]:
    """What makes an alert the same one, though its counts move."""
    return alert.severity, alert.code


def _conditions(workspace: Workspace) -> dict[str, tuple[str, str]]:
    return {name: _condition(alert) for name, alert in workspace.report.attention.items()}


class Announcing:
    def __init__(self, dashboard: "Dashboard") -> None:
        self._dashboard = dashboard
        self._known: WeakKeyDictionary[Workspace, dict[str, tuple[str, str]]] = WeakKeyDictionary()
        self._expected: set[str] = set()
        self._expected_until = 0.0
        self._touched: WeakSet[Workspace] = WeakSet()
        self._failure_announced_at: WeakKeyDictionary[Workspace, float] = WeakKeyDictionary()

    def expect(self, claim_ids: Iterable[str]) -> None:
        """What follows from the operator's own release or undo is no news."""
        self._expected, self._expected_until = set(claim_ids), time.monotonic() + _OWN_DOING

    def take_in(self, workspace: Workspace, keys: set[Key]) -> None:
        if workspace not in self._known:
            if not workspace.loading:
                self._known[workspace] = _conditions(workspace)
        elif workspace not in self._touched and any(kind == "attention" for kind, _ in keys):
            self._touched.add(workspace)
            asyncio.get_running_loop().call_later(SETTLE, self._announce, workspace)

    def _has_lost_a_host_already(self, workspace: Workspace) -> bool:
        """A host that goes out of touch is one piece of news, however many tabs it has.

        A tab that has been failing for longer has a fault of its own, and silences no other.
        """
        return workspace.failing and any(
            other is not workspace
            and other.failing
            and other.target.url
            and _host(other) == _host(workspace)
            and time.monotonic() - announced_at < _SAME_OUTAGE
            for other, announced_at in self._failure_announced_at.items()
        )

    def _announce(self, workspace: Workspace) -> None:
        self._touched.discard(workspace)
        before = self._known[workspace]
        now = self._known[workspace] = _conditions(workspace)
        new = [
            alert
            for name, alert in workspace.report.open_alerts.items()
            if before.get(name) != now[name]
        ]
        if time.monotonic() < self._expected_until:
            new = [alert for alert in new if alert.about not in self._expected]
        if self._has_lost_a_host_already(workspace):
            new = [alert for alert in new if alert.kind != "problems"]
        if not new or workspace not in self._dashboard.fleet.workspaces:
            return
        if workspace.failing and any(alert.kind == "problems" for alert in new):
            self._failure_announced_at[workspace] = time.monotonic()
        new.sort(key=attention.rank)
        more = f" (and {len(new) - 1:,} more)" if len(new) > _MOST else ""
        for alert in new[: 1 if more else _MOST]:
            text = truncate(one_line(f"{workspace.target.name} › {message(alert)}"), 200) + more
            self._dashboard.notify(
                text, severity="error" if alert.severity == "critical" else "warning", markup=False
            )
            if "desktop" in self._dashboard.settings.notify:
                self._dashboard.write_to_terminal(_desktop(text))
        if "bell" in self._dashboard.settings.notify:
            self._dashboard.write_to_terminal("\a")


def _host(workspace: Workspace) -> str:
    return workspace.target.address.partition("://")[2].partition("/")[0]


def _desktop(text: str) -> str:
    """OSC 9. The prefix matters: some terminals take a leading digit for a command."""
    sequence = f"\x1b]9;collab-tui: {text}\a"
    return f"\x1bPtmux;\x1b{sequence}\x1b\\" if "TMUX" in os.environ else sequence
