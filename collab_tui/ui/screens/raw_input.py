"""The base of a screen that takes every key itself."""

from textual import events
from textual.screen import Screen


class RawInputScreen(Screen[None], inherit_bindings=False):
    """While it is the top screen no binding fires, not even one of the app's."""

    def take_input(self, event: events.Key | events.Paste) -> None:
        """Called for each key and paste, in order and unchanged."""
        raise NotImplementedError

    def redraw(self) -> None:
        """Called when a workspace or a notice has changed, and each second."""
