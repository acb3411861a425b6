"""Notifications: one for each new alert, and none for what was there at launch."""

import asyncio
import os
import time
from weakref import WeakKeyDictionary, WeakSet

from textual.app import App

from collab_tui.model import attention
from collab_tui.model.attention import AttentionItem
from collab_tui.model.records import Key
from collab_tui.model.text import one_line, truncate
from collab_tui.ui.textual_compat import write_to_terminal
from collab_tui.wording.alerts import message
from collab_tui.workspace.fleet import Fleet
from collab_tui.workspace.workspace import Workspace

SETTLE = 0.6
"""Seconds to wait before notifying. A file that is caught half written is no news."""
_MOST_AT_ONCE = 3
_OWN_ACTION_SECONDS = 5.0
_SAME_OUTAGE_SECONDS = 30.0
"""All the tabs of a host that drops off the network notice it within this time."""

_Conditions = dict[str, tuple[str, str]]
"""Each alert's severity and code. An alert is new if either changes."""


def _conditions(workspace: Workspace) -> _Conditions:
    alerts = workspace.report.attention
    return {name: (alert.severity, alert.code) for name, alert in alerts.items()}


class AlertNotifier:
    def __init__(self, app: App[None], fleet: Fleet) -> None:
        self.channels: tuple[str, ...] = ()
        """How to notify besides the toast: `bell`, `desktop` or both."""
        self._app = app
        self._fleet = fleet
        self._known: WeakKeyDictionary[Workspace, _Conditions] = WeakKeyDictionary()
        self._settling: WeakSet[Workspace] = WeakSet()
        self._expected_until: dict[tuple[str, str], float] = {}
        """For a workspace's name and a claim's id, until when its alerts are no news."""
        self._failure_notified_at: WeakKeyDictionary[Workspace, float] = WeakKeyDictionary()

    def expect_change(self, workspace: Workspace, claim_id: str) -> None:
        """Say that the operator is releasing or restoring this claim. Any thread may call it."""
        deadline = time.monotonic() + _OWN_ACTION_SECONDS
        self._expected_until[workspace.target.name, claim_id] = deadline

    def _is_expected(self, workspace: Workspace, alert: AttentionItem) -> bool:
        return time.monotonic() < self._expected_until.get((workspace.target.name, alert.about), 0)

    def note_changes(self, workspace: Workspace, keys: set[Key]) -> None:
        if workspace not in self._known:
            if not workspace.loading:
                self._known[workspace] = _conditions(workspace)
        elif workspace not in self._settling and any(kind == "attention" for kind, _ in keys):
            self._settling.add(workspace)
            asyncio.get_running_loop().call_later(SETTLE, self._notify_of_new_alerts, workspace)

    def _notify_of_new_alerts(self, workspace: Workspace) -> None:
        self._settling.discard(workspace)
        alerts = sorted(self._new_alerts(workspace), key=attention.rank)
        if not alerts or workspace not in self._fleet.workspaces:
            return
        if workspace.failing and any(alert.kind == "problems" for alert in alerts):
            self._failure_notified_at[workspace] = time.monotonic()
        if len(alerts) > _MOST_AT_ONCE:
            self._notify(workspace, alerts[0], f" (and {len(alerts) - 1:,} more)")
        else:
            for alert in alerts:
                self._notify(workspace, alert)
        if "bell" in self.channels:
            self._app.bell()

    def _new_alerts(self, workspace: Workspace) -> list[AttentionItem]:
        before = self._known[workspace]
        now = self._known[workspace] = _conditions(workspace)
        open_alerts = workspace.report.open_alerts
        alerts = [alert for name, alert in open_alerts.items() if before.get(name) != now[name]]
        alerts = [alert for alert in alerts if not self._is_expected(workspace, alert)]
        if self._is_known_outage(workspace):
            alerts = [alert for alert in alerts if alert.kind != "problems"]
        return alerts

    def _is_known_outage(self, workspace: Workspace) -> bool:
        """Whether another tab of the same host has just said that the host is out of touch."""
        return workspace.failing and any(
            other is not workspace
            and other.failing
            and other.target.url
            and _host_of(other) == _host_of(workspace)
            and time.monotonic() - notified_at < _SAME_OUTAGE_SECONDS
            for other, notified_at in self._failure_notified_at.items()
        )

    def _notify(self, workspace: Workspace, alert: AttentionItem, suffix: str = "") -> None:
        words = message(alert, on_screen=True)
        text = truncate(one_line(f"{workspace.target.name} › {words}"), 200) + suffix
        self._app.notify(
            text, severity="error" if alert.severity == "critical" else "warning", markup=False
        )
        if "desktop" in self.channels:
            write_to_terminal(self._app, _desktop_notification(text))


def _host_of(workspace: Workspace) -> str:
    return workspace.target.address.partition("://")[2].partition("/")[0]


def _desktop_notification(text: str) -> str:
    """OSC 9. The prefix matters: some terminals take a leading digit for a command."""
    sequence = f"\x1b]9;collab-tui: {text}\a"
    return f"\x1bPtmux;\x1b{sequence}\x1b\\" if "TMUX" in os.environ else sequence
