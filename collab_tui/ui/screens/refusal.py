"""What stands in for answer mode when that cannot open."""

from textual import events
from textual.app import ComposeResult
from textual.timer import Timer

from collab_tui.model.answering import ESCAPE
from collab_tui.ui.context import Context
from collab_tui.ui.messages import LinkClicked
from collab_tui.ui.raw_input import RawInputScreen
from collab_tui.ui.strokes import leave_keys, stroke_named, stroke_of
from collab_tui.ui.widgets.status_line import StatusLine
from collab_tui.views.bars import Hint
from collab_tui.wording.phrases import phrase

QUIET_AFTER_REFUSAL = 1.0
"""Seconds without a key after which the dashboard takes keys again."""


class RefusalScreen(RawInputScreen):
    """It says why, and swallows the keys that were meant for the agent. It is transparent."""

    _timer: Timer

    def __init__(self, context: Context, cause: str) -> None:
        super().__init__()
        context.notices.say(phrase("Cannot answer: {cause}.", cause=cause), "warn")
        self._status_line = StatusLine(context.notices, id="foot")
        self._leave_strokes = [ESCAPE, *map(stroke_named, leave_keys(context.keymap))]

    def compose(self) -> ComposeResult:
        yield self._status_line

    def on_mount(self) -> None:
        self._timer = self.set_timer(QUIET_AFTER_REFUSAL, self._leave)
        self.redraw()

    def redraw(self) -> None:
        self._status_line.show([Hint("esc", "back", ("leave",))], "keys are ignored for 1 s")

    def take_input(self, event: events.Key | events.Paste) -> None:
        if (stroke := stroke_of(event)) and stroke in self._leave_strokes:
            self._leave()
        elif self.is_mounted:
            self._timer.reset()

    def on_link_clicked(self, message: LinkClicked) -> None:
        message.stop()
        self._leave()

    def _leave(self) -> None:
        if self.app.screen is self:
            self.app.pop_screen()
