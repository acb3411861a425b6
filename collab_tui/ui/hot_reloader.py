"""Reloads the dashboard's own files. A broken one leaves the last good one in effect."""

import time
from collections.abc import Callable
from functools import partial

from textual.app import App

from collab_tui.config import UsageError
from collab_tui.config.invocation import Invocation, Settings
from collab_tui.system import files
from collab_tui.system.files import Unreadable
from collab_tui.system.folders import JOURNAL
from collab_tui.ui.context import Context
from collab_tui.ui.stylesheets import StylesheetLoader, stylesheet_paths
from collab_tui.workspace.background import Job
from collab_tui.workspace.recent import folders_to_watch
from collab_tui.workspace.scheduler import SWEEP_INTERVAL
from collab_tui.workspace.watched_files import WatchedFiles, installed_code


class HotReloader:
    """Watches the config, the stylesheets, the state files and, with `--all`, for new projects."""

    def __init__(
        self,
        app: App[None],
        invocation: Invocation,
        settings: Settings,
        context: Context,
        on_settings: Callable[[Settings], None],
    ) -> None:
        self._app = app
        self._invocation = invocation
        self._context = context
        self._on_settings = on_settings
        self._user_stylesheet = settings.stylesheet
        self._stylesheets = StylesheetLoader()
        self._had_config = bool(files.signature(invocation.config_file))
        self._journal = invocation.state_folder / JOURNAL
        self._ticks = 0
        show_fault = context.notices.set_fault
        watch = partial(WatchedFiles, watcher=context.fleet.watcher, on_fault=show_fault)
        self.watched = [
            watch(
                "the config", paths=lambda: [invocation.config_file], on_change=self._reload_config
            ),
            watch(
                "the stylesheet",
                paths=lambda: stylesheet_paths(self._user_stylesheet),
                on_change=self.reload_styles,
            ),
            watch("the journal", paths=lambda: [self._journal], on_change=self._reload_journal),
            watch(
                "the dismissals",
                paths=lambda: [context.dismissals.file.path],
                on_change=lambda: context.dismissals.reload(context.fleet.workspaces),
            ),
            watch(
                "the code",
                paths=installed_code,
                on_change=self._ask_for_restart,
                baseline_now=False,
            ),
        ]
        self._project_search = Job("searching for projects", self._search_for_projects, show_fault)
        self._load_styles()

    def tick(self) -> None:
        """Call this each second. The first call starts the watching, after the launch."""
        if self._ticks == 0:
            self._reload_journal()
        if self._ticks % int(SWEEP_INTERVAL) == 0 or self._context.fleet.watcher.failure:
            self._check_everything()
        self._ticks += 1

    def close(self) -> None:
        for job in self._jobs():
            job.closed = True

    def _jobs(self) -> list[Job]:
        return [*(each.job for each in self.watched), self._project_search]

    def _check_everything(self) -> None:
        for job in self._jobs():
            job.request_run()

    def _search_for_projects(self, changed: object) -> None:
        recent, job = self._invocation.recent, self._project_search
        if recent.is_on:
            recent.on_news = job.request_run
            self._context.fleet.watcher.follow(job.request_run, folders_to_watch())
            if recent.search_again(self._invocation.shared):
                job.on_loop(self._reload_config)
            time.sleep(1)  # some of those folders change with every write of any run

    def _reload_journal(self) -> None:
        if files.signature(self._journal):
            self._context.runner.load_history(self._context.fleet.workspaces)

    def _load_styles(self) -> None:
        self._app.stylesheet = self._stylesheets.load(self._app, self._user_stylesheet)
        faults = (f"Stylesheet not applied: {fault}" for fault in self._stylesheets.faults)
        self._context.notices.set_fault("styles", "; ".join(faults))

    def reload_styles(self) -> None:
        self._load_styles()
        self._app.refresh_css(animate=False)

    def _reload_config(self) -> None:
        path, notices = self._invocation.config_file, self._context.notices
        try:
            if self._had_config and not files.exists(path):
                raise Unreadable(path, "the file is gone")
            settings = self._invocation.settings()
        except (Unreadable, UsageError) as error:
            notices.set_fault("config", f"Config not applied: {error}")
            return
        notices.set_fault("config", "")
        self._had_config = bool(files.signature(path))
        self._user_stylesheet = settings.stylesheet
        self._on_settings(settings)
        self._check_everything()
        self._reload_journal()

    def _ask_for_restart(self) -> None:
        self._context.notices.set_fault("code", "The code has changed: restart to use it.")
