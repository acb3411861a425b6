"""The base of a screen that takes every key itself."""

from textual import events
from textual.app import App
from textual.screen import Screen


class RawInputScreen(Screen[None], inherit_bindings=False):
    """While it is the top screen no binding fires, not even one of the app's.

    The operator is typing for another program. So only the screen closes itself, and nothing that
    was asked for earlier may give the keyboard to something else meanwhile.
    """

    def take_input(self, event: events.Key | events.Paste) -> bool:
        """Called for each key and paste, in order and unchanged.

        False says that the screen has closed, and that the key is for the one beneath.
        """
        raise NotImplementedError

    def redraw(self) -> None:
        """Called when a workspace or a notice has changed, and each second."""


def takes_raw_input(app: App[None]) -> bool:
    return any(isinstance(screen, RawInputScreen) for screen in app.screen_stack)
