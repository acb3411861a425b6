"""The confirmation before a write. Cancel is the default, and the buttons are always in view."""

from collections.abc import Callable

from textual.app import ComposeResult

from collab_tui.model.blocks import Block
from collab_tui.ui import typed
from collab_tui.ui.canvas import Canvas
from collab_tui.ui.scroller import Scroller
from collab_tui.ui.stage import Stage
from collab_tui.views.lines import Line, fit, span


class Dialog(Stage):
    def compose(self) -> ComposeResult:
        yield from self.canvases

    def do_back(self) -> None:
        self.close()


class Choose(Dialog):
    """A few labelled values, picked by number or with the arrows."""

    def __init__(
        self, title: str, options: list[tuple[str, str]], on_pick: Callable[[str], None]
    ) -> None:
        super().__init__()
        self._heading, self._options, self._on_pick = title, options, on_pick
        self._at = 0
        self.canvases = [Canvas(self._draw, "dialog")]

    def _draw(self, width: int, height: int) -> list[Line]:
        self.canvases[0].entitle(self._heading, "esc cancels")
        lines = [
            fit(
                [
                    span(f" {n + 1} ", "cursor" if n == self._at else "key", ("pick", n)),
                    span(f"{label}  ", "muted"),
                    span(text),
                ],
                width,
            )
            for n, (label, text) in enumerate(self._options)
        ]
        return lines[max(self._at + 1 - height, 0) :][:height]

    def press(self, key: str) -> None:
        if key == "enter":
            self.do_pick(self._at)
        elif key in tuple("123456789")[: len(self._options)]:
            self.do_pick(int(key) - 1)
        elif key == "q":
            self.close()
        else:
            super().press(key)

    def do_down(self, step: int = 1) -> None:
        self._at = (self._at + step) % len(self._options)

    def do_up(self) -> None:
        self.do_down(-1)

    def do_pick(self, index: int) -> None:
        self.close()
        self._on_pick(self._options[index][1])


class Confirm(Dialog):
    """Calls `on_yes` after `y`, or if there is a `word`, once that has been typed."""

    def __init__(
        self, title: str, blocks: list[Block], verb: str, on_yes: Callable[[], None], word: str = ""
    ) -> None:
        super().__init__()
        self._heading, self._blocks, self._verb = title, blocks, verb
        self._on_yes: Callable[[], None] | None = on_yes
        self._word, self._typed = word, ""
        self._on_cancel = True
        self._scroller = Scroller()
        self.canvases = [Canvas(self._draw, "dialog")]

    def _draw(self, width: int, height: int) -> list[Line]:
        cancel = span(" esc Cancel ", "chosen" if self._on_cancel else "plain", ("back",))
        if self._word:
            prompt = [
                span("Type "),
                span(self._word, "bad"),
                span(f" to {self._verb.lower()}: {self._typed}▏"),
            ]
            foot = [[], fit(prompt, width), [cancel]]
        else:
            foot = [
                [],
                [
                    span(f" y {self._verb} ", "key" if self._on_cancel else "chosen", ("yes",)),
                    span("  "),
                    cancel,
                ],
            ]
        body = self._scroller.layout.lines(self._blocks, width, self.dashboard.clock())
        body = self._scroller.crop(body, max(height - len(foot), 1))
        self.canvases[0].entitle(self._heading, self._scroller.position)
        return body + foot

    def press(self, key: str) -> None:
        if key == "ctrl+c":
            self.act("quit")
        elif self._word and (text := typed.edited(self._typed, key)) is not None:
            self._typed = text[:12]
            if self._typed.lower() == self._word:
                self.do_yes()
        elif key in ("escape", "n", "N", "q") or (key == "enter" and self._on_cancel):
            self.close()
        elif key in ("y", "Y", "enter"):
            self.do_yes()
        elif key in ("tab", "shift+tab", "left", "right") and not self._word:
            self._on_cancel = not self._on_cancel
        else:
            self._scroller.act(self.dashboard.settings.keymap.actions.get(key, ""))

    def act(self, action: str, *arguments: object) -> None:
        if not self._scroller.act(action):
            super().act(action, *arguments)

    def do_yes(self) -> None:
        on_yes, self._on_yes = self._on_yes, None
        self.close()
        if on_yes:
            on_yes()
