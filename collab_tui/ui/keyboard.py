"""Keys go to the top screen at once and in order.

Textual passes keys to the focused widget through its queue, so a key typed ahead of a
dialog would reach the list instead. Here `x` and `y` typed together mean what they say.
"""

import time
from collections import deque
from typing import TYPE_CHECKING

from textual import events

from collab_tui.ui.stage import Stage

if TYPE_CHECKING:
    from collab_tui.ui.app import Dashboard

_HOLD_LIMIT = 3.0


class Keyboard:
    def __init__(self, dashboard: "Dashboard") -> None:
        self.forgive_enter = False
        """Set after a typed word has confirmed a dialog, since habit adds an enter."""
        self._dashboard = dashboard
        self._waiting: deque[str] = deque()
        self._held_until = 0.0

    def press(self, event: events.Key) -> None:
        printable = (
            event.is_printable and event.character and "+" not in event.key.replace("shift+", "")
        )
        self._waiting.append(event.character or "" if printable else event.key)
        if time.monotonic() >= self._held_until:
            self.resume()

    def hold(self) -> None:
        self._held_until = time.monotonic() + _HOLD_LIMIT

    def resume(self) -> None:
        self._held_until = 0.0
        while self._waiting and not self._held_until:
            key, screen = self._waiting.popleft(), self._dashboard.screen
            forgiven, self.forgive_enter = self.forgive_enter and key == "enter", False
            if isinstance(screen, Stage) and not forgiven:
                if self._dashboard.settings.keymap.actions.get(key) != "copy_command":
                    self._dashboard.notices.hush()
                screen.press("space" if key == " " else key)
        self._dashboard.redraw()
