"""What the app itself has to say, above the key hints."""

import time

from collab_tui.model.records import Command
from collab_tui.system.shell import command_line
from collab_tui.views.lines import Line, Span, span, wrap

LINGER = 10.0


class Notices:
    def __init__(self) -> None:
        self.standing: dict[str, str] = {}
        """Faults by name. Each stays until it is mended."""
        self.commands: tuple[Command, ...] = ()
        """What the remark suggests. It stays for as long as these are on offer."""
        self._remark: Span | None = None
        self._remarked_at = 0.0

    def say(self, text: str, tone: str = "strong", commands: tuple[Command, ...] = ()) -> None:
        """A remark stays until the next key, or for a while."""
        self._remark, self._remarked_at = span(text, tone), time.monotonic()
        self.commands = commands

    def hush(self) -> None:
        self._remark, self.commands = None, ()

    def set(self, name: str, text: str) -> None:
        if text:
            self.standing[name] = text
        else:
            self.standing.pop(name, None)

    def lines(self, width: int, screen_height: int) -> list[Line]:
        said = [span(f"! {text}", "warn") for text in self.standing.values()]
        if self._remark and (self.commands or time.monotonic() - self._remarked_at < LINGER):
            suggested = (span(f"{c.label}: {command_line(c.words)}") for c in self.commands[-3:])
            said[:0] = [self._remark, *suggested]
        lines = [[span(" "), *line] for part in said for line in wrap(part, width - 2)]
        return lines[: max(screen_height // 4, 2)]
