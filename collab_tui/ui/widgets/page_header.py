"""The top of a session's page."""

from collections.abc import Callable

from collab_tui.ui.widgets.text_view import TextView
from collab_tui.views.lines import Line


class PageHeader(TextView):
    """Shows the lines that a function makes for a width."""

    ALLOW_SELECT = False

    def __init__(self, make_lines: Callable[[int], list[Line]], id: str) -> None:
        super().__init__(id)
        self._make_lines = make_lines

    def lay_out(self, width: int) -> list[Line]:
        return self._make_lines(width)
