"""The yardstick: one Static, changed by a key."""

from textual.app import App
from textual.widgets import Static


class Bare(App):
    presses = 0

    def compose(self):
        yield Static("bare-0")

    def on_key(self):
        self.presses += 1
        self.query_one(Static).update(f"bare-{self.presses}")


Bare().run()
