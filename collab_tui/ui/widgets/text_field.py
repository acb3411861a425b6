"""Textual's `Input`, set up for a dashboard in which single letters are commands."""

from textual.widgets import Input

from collab_tui.ui.bindings import EDITING_BINDINGS

LONGEST_TEXT = 200


class TextField(Input, inherit_bindings=False):
    """While it has the focus, no key runs a command by accident."""

    BINDINGS = [*EDITING_BINDINGS]

    def __init__(self, id: str) -> None:
        super().__init__(id=id, compact=True, select_on_focus=False, max_length=LONGEST_TEXT)
        self.cursor_blink = False  # blinking costs CPU and output while nothing happens

    def check_consume_key(self, key: str, character: str | None) -> bool:
        """Withhold every key from the bindings of the screen and the app."""
        return True

    def on_show(self) -> None:
        """An input method draws at the terminal's cursor, which `Input` set before its layout."""
        if self.has_focus:
            self.app.cursor_position = self.cursor_screen_offset
            self.refresh()
