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

    def answer(self):
        """Opens answer mode on the selected row, and waits until keys get through."""
        self.pane.press("a")
        self.pane.wait_for("every other key goes to the agent")

    def type(self, text):
        self.pane.press("-l", text)
