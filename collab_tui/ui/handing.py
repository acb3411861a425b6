"""Handing something over to the operator's own tools: the clipboard and the editor."""

import os
import shlex
import subprocess
from typing import TYPE_CHECKING

from textual.app import SuspendNotSupported

from collab_tui.model.blocks import fields, prose
from collab_tui.model.permission import READ_ONLY
from collab_tui.model.records import Command, Panel
from collab_tui.model.text import clean, cut, scrub
from collab_tui.system.shell import command_line
from collab_tui.ui import terminal
from collab_tui.ui.dialog import Choose, Confirm

if TYPE_CHECKING:
    from collab_tui.ui.app import Dashboard


def copy(dashboard: "Dashboard", text: str) -> None:
    dashboard.copy_to_clipboard(scrub(text))
    dashboard.notices.say(f"Sent to the clipboard: {cut(clean(text), 200)}")


def copy_command(dashboard: "Dashboard", commands: tuple[Command, ...]) -> None:
    texts = {each.text or command_line(each.words): each.label for each in commands}
    if len(texts) > 1:
        options = [(label, text) for text, label in texts.items()]
        dashboard.push_screen(Choose("Copy which?", options, lambda text: copy(dashboard, text)))
    elif texts:
        copy(dashboard, next(iter(texts)))
    else:
        dashboard.notices.say("There is no command to copy here.")


def edit(dashboard: "Dashboard", panels: list[Panel]) -> None:
    """Offer the first of these panels' files that can be edited."""
    panel = next((panel for panel in panels if panel.editable), None)
    if dashboard.invocation.read_only:
        dashboard.notices.say(f"Cannot edit: {READ_ONLY}.", "warn")
    elif panel is None:
        dashboard.notices.say("There is no file here that waits for a reply.")
    else:
        blocks = [fields("", ("file", panel.editable)), prose("", panel.edit_warning)]
        path = os.path.abspath(panel.editable)
        dashboard.push_screen(
            Confirm(f"Edit {panel.title}?", blocks, "Edit", lambda: _run_editor(dashboard, path))
        )


def _run_editor(dashboard: "Dashboard", path: str) -> None:
    windows = os.name == "nt"
    editor = (
        os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if windows else "vi")
    )
    fault: BaseException | None = None
    try:
        with terminal.lent(), dashboard.suspend():
            try:  # an exception must not leave this block, or the terminal stays suspended
                words = [word.strip('"') for word in shlex.split(editor, posix=not windows)]
                subprocess.run([*words, path], check=True)
            except (OSError, ValueError, subprocess.CalledProcessError, KeyboardInterrupt) as error:
                fault = error
    except SuspendNotSupported as error:
        fault = error
    if fault:
        dashboard.notices.say(f"The editor ({editor}) failed: {fault}", "bad")
