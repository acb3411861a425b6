"""Answer mode: an agent's tmux pane, with the operator's keys passed to it."""

from textual.app import App

from collab_tui.ui.context import Context
from collab_tui.views.view import Row


def start_answering(app: App[None], context: Context, row: Row) -> None:
    """Open answer mode on a session's row, or say why that cannot be done."""
    context.notices.say("Not built yet.")
