"""What all our screens share: keys become named actions, at once and in order."""

from typing import TYPE_CHECKING, cast

from textual import events
from textual.geometry import Size
from textual.screen import Screen

from collab_tui.ui.canvas import Canvas

if TYPE_CHECKING:
    from collab_tui.ui.app import Dashboard


class Stage(Screen[None], inherit_bindings=False):
    """An action `name` is the method `do_name`, whether it comes from a key or a click."""

    AUTO_FOCUS = ""

    def __init__(self) -> None:
        super().__init__()
        self.canvases: list[Canvas] = []
        self._classify(self.app.size)

    def _classify(self, size: Size) -> None:
        """Textual's own breakpoints apply only after a first layout, which is then done again."""
        tall = "-tiny" if size.height < 18 else "-short" if size.height < 30 else "-tall"
        if (classes := {"-narrow" if size.width < 110 else "-wide", tall}) != self.classes:
            self.set_classes(classes)

    def on_resize(self, event: events.Resize) -> None:
        self._classify(event.size)

    @property
    def dashboard(self) -> "Dashboard":
        return cast("Dashboard", self.app)

    def press(self, key: str) -> None:
        self.act(self.dashboard.settings.keymap.actions.get(key, ""))

    def paste(self, text: str) -> None:
        """Pasted text is never taken for keys."""

    def act(self, action: str, *arguments: object) -> None:
        method = getattr(self, f"do_{action}", None) or getattr(
            self.dashboard, f"do_{action}", None
        )
        if method:
            method(*arguments)

    def on_canvas_followed(self, message: Canvas.Followed) -> None:
        action, *arguments = message.link
        self.act(str(action), *arguments)
        self.dashboard.redraw()

    def redraw(self) -> None:
        for canvas in self.canvases:
            if canvas.is_mounted and canvas.is_attached:
                canvas.redraw()

    def tick(self) -> None:
        """Called each second while this is the top screen."""

    def on_screen_resume(self) -> None:
        self.redraw()

    def close(self) -> None:
        if self.app.screen is self:
            self.app.pop_screen()
