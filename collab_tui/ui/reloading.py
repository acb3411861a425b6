"""Applies a changed config or stylesheet. A broken one keeps the last good one, and says why."""

import time
from functools import partial
from typing import TYPE_CHECKING

from collab_tui.config import UsageError
from collab_tui.system import files
from collab_tui.system.files import Unreadable
from collab_tui.system.folders import JOURNAL
from collab_tui.ui.styling import Sheets
from collab_tui.workspace.assets import Asset, installed_code
from collab_tui.workspace.background import Job
from collab_tui.workspace.recent import folders_to_watch

if TYPE_CHECKING:
    from collab_tui.ui.app import Dashboard


class Reloading:
    def __init__(self, dashboard: "Dashboard") -> None:
        self._dashboard = dashboard
        self._sheets = Sheets()
        self._had_config = bool(files.signature(dashboard.invocation.config_file))
        self._journal = dashboard.invocation.state_folder / JOURNAL
        invocation = dashboard.invocation
        asset = partial(Asset, watcher=dashboard.fleet.watcher, on_fault=self._show_fault)
        self._assets = [
            asset(
                "the config", paths=lambda: [invocation.config_file], on_change=self._reconfigure
            ),
            asset(
                "the stylesheet",
                paths=lambda: Sheets.paths(dashboard.settings.stylesheet),
                on_change=self._restyle,
            ),
            asset("the journal", paths=lambda: [self._journal], on_change=self.recall),
            asset(
                "the dismissals",
                paths=lambda: [dashboard.dismissing.store.file.path],
                on_change=dashboard.dismissing.reload,
            ),
            asset("the code", paths=installed_code, on_change=self._ask_for_restart, at_once=False),
        ]
        self._search = Job("searching for projects", self._search_for_projects, self._show_fault)
        self._load_styles()

    def _show_fault(self, job: str, message: str) -> None:
        self._dashboard.notices.set(job, message[:1].upper() + message[1:])
        self._dashboard.redraw()

    def _search_for_projects(self, changed: object) -> None:
        invocation = self._dashboard.invocation
        if invocation.recent.is_on:
            invocation.recent.on_news = self._search.request_run
            self._dashboard.fleet.watcher.follow(self._search.request_run, folders_to_watch())
            if invocation.recent.search_again(invocation.shared):
                self._search.on_loop(self._reconfigure)
            time.sleep(1)  # OmO's folder changes with every write of any run

    def check(self) -> None:
        for asset in self._assets:
            asset.job.request_run()
        self._search.request_run()

    def recall(self) -> None:
        if files.signature(self._journal):
            self._dashboard.releasing.recall(self._dashboard.fleet.workspaces)

    def close(self) -> None:
        for asset in self._assets:
            asset.job.closed = True
        self._search.closed = True

    def _load_styles(self) -> None:
        app = self._dashboard
        app.stylesheet = self._sheets.load(app.stylesheet, app.settings.stylesheet)
        app.notices.set(
            "styles", "; ".join(f"Stylesheet not applied: {f}" for f in self._sheets.faults)
        )

    def _restyle(self) -> None:
        self._load_styles()
        self._dashboard.refresh_css(animate=False)
        self._dashboard.redraw()

    def _reconfigure(self) -> None:
        app, path = self._dashboard, self._dashboard.invocation.config_file
        try:
            if self._had_config and not files.exists(path):
                raise Unreadable(path, "the file is gone")
            settings = app.invocation.settings()
        except (Unreadable, UsageError) as error:
            app.notices.set("config", f"Config not applied: {error}")
        else:
            self._had_config = bool(files.signature(path))
            app.notices.set("config", "")
            app.configure(settings)
            self.check()
            self.recall()
        app.redraw()

    def _ask_for_restart(self) -> None:
        self._dashboard.notices.set("code", "collab-tui's code has changed: restart to use it.")
        self._dashboard.redraw()
