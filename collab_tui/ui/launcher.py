"""The actions that run a program in a terminal: jump, resume and the user's own commands."""

from textual.app import App

from collab_tui.config.invocation import Invocation
from collab_tui.ui.notices import Notices
from collab_tui.views.view import Row
from collab_tui.workspace.fleet import Fleet


class Launcher:
    def __init__(
        self, app: App[None], invocation: Invocation, fleet: Fleet, notices: Notices
    ) -> None:
        self._notices = notices

    def jump(self, row: Row) -> None:
        self._notices.say("Not built yet.")

    def resume(self, row: Row) -> None:
        self._notices.say("Not built yet.")
