"""The real dashboard in a tmux pane."""

from tests.live.watcher import CHANGE_SECONDS


class Dashboard:
    def __init__(self, pane):
        self.pane = pane

    def expect(self, *words, without=()):
        def shown(screen):
            screen = screen.lower()
            return all(word in screen for word in words) and not any(
                word in screen for word in without
            )

        self.pane.wait_until(shown, timeout=CHANGE_SECONDS)
