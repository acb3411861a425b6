"""A live picture of an agent's tmux pane."""

from textual.widget import Widget

from collab_tui.views.view import Row


class TerminalView(Widget):
    """It reads the pane only while it is displayed, and says why if there is none to show."""

    def __init__(self, session: Row, id: str) -> None:
        super().__init__(id=id)
        self.is_private = False
        """Whether to show only that the pane is hidden. Its screen sets this at each redraw."""
