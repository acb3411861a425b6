"""A session's page."""

from collab_tui.ui.context import Context
from collab_tui.ui.screens.page import RecordScreen
from collab_tui.views.catalogue import SESSIONS
from collab_tui.views.view import Row


class SessionScreen(RecordScreen):
    def __init__(self, context: Context, row: Row) -> None:
        super().__init__(context, SESSIONS, row)
