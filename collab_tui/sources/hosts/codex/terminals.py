"""Codex's terminals. Their titles say what its files cannot: that an approval is open."""

import os
from itertools import pairwise
from typing import NamedTuple

from collab_tui.system.processes import Process
from collab_tui.system.tmux import Pane

_NOT_TERMINALS = {
    *("app-server", "exec", "e", "review", "mcp", "mcp-server", "login", "logout"),
    *("sandbox", "cloud", "apply", "archive", "unarchive", "--codex-run-as-apply-patch"),
}
_SEPARATOR = " | "


class Terminal(NamedTuple):
    process: Process
    pane: Pane | None

    @property
    def folder(self) -> str:
        return folder_of(self.process)

    @property
    def title(self) -> str:
        return self.pane.title if self.pane else ""

    @property
    def wants_action(self) -> bool:
        return self.title.startswith("[") and "Action Required" in self.title[:24]

    @property
    def is_spinning(self) -> bool:
        return "\u2800" <= self.title[:1] <= "\u28ff"

    @property
    def shows_no_thread(self) -> bool:
        """Until a thread has a name, the title is only its project's."""
        return bool(self.title) and self.title in self.folder.split(os.sep)

    def may_show(self, name: str, folder: str) -> bool:
        """A title has no id, and cuts a long name short."""
        if folder != self.folder:
            return False
        if not name or _SEPARATOR not in self.title:
            return True
        shown = self.title.rpartition(_SEPARATOR)[0]
        if self.wants_action:
            shown = shown.partition(_SEPARATOR)[2]
        elif self.is_spinning:
            shown = shown[1:]
        return name.startswith(shown.strip().rstrip(".…"))


def is_terminal(process: Process) -> bool:
    program = os.path.basename(process.arguments[0]) if process.arguments else ""
    is_helper = (
        program.startswith("codex-") and "-unknown-" not in program and "-apple-" not in program
    )
    return (
        bool(process.terminal)
        and not is_helper
        and _NOT_TERMINALS.isdisjoint(process.arguments[1:])
    )


def folder_of(process: Process) -> str:
    words = process.arguments
    for flag, value in pairwise(words):
        if flag in ("-C", "--cd"):
            return os.path.normpath(os.path.join(process.folder, value))
    return process.folder
