"""Handing something over to the operator's own tools: the clipboard and the editor."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import SuspendNotSupported

from collab_tui.model.blocks import Cell, fields, prose
from collab_tui.model.records import Command, Panel
from collab_tui.system import files, replies
from collab_tui.system.shell import line_of, visible_line
from collab_tui.ui import terminal
from collab_tui.ui.dialog import Choose, Confirm
from collab_tui.views.lines import wrap
from collab_tui.wording.releases import READ_ONLY

if TYPE_CHECKING:
    from collab_tui.ui.app import Dashboard


class _EditorFailed(Exception):
    """The editor could not be started, or ended with an error."""


def copy(dashboard: "Dashboard", text: str) -> None:
    """Copy one line, all of which is shown: in a notice if it fits there, or else in a dialog."""
    line = visible_line(text).strip()

    def send(notice: str) -> None:
        dashboard.copy_to_clipboard(line)
        dashboard.notices.say(notice)

    notice = f"Sent to the clipboard: {line}"
    width, height = dashboard.size
    if len(wrap(Cell(notice), width - 2)) <= height // 4:
        send(notice)
    else:
        dashboard.push_screen(
            Confirm("Copy this?", [prose("", line)], "Copy", lambda: send("Sent to the clipboard."))
        )


def copy_command(dashboard: "Dashboard", commands: tuple[Command, ...]) -> None:
    labels = {line: each.label for each in commands if (line := line_of(each))}
    if len(labels) > 1:
        options = [(label, line) for line, label in labels.items()]
        dashboard.push_screen(Choose("Copy which?", options, lambda line: copy(dashboard, line)))
    elif labels:
        copy(dashboard, next(iter(labels)))
    else:
        dashboard.notices.say("There is no command to copy here.")


def edit(dashboard: "Dashboard", panel: Panel) -> None:
    """Offer to reply in this panel's file."""
    if dashboard.invocation.read_only:
        dashboard.notices.say(f"Cannot edit: {READ_ONLY}.", "warn")
        return
    blocks = [fields("", ("file", panel.editable)), prose("", panel.edit_warning)]
    dashboard.push_screen(
        Confirm(f"Edit {panel.title}?", blocks, "Edit", lambda: _edit(dashboard, panel))
    )


def _edit(dashboard: "Dashboard", panel: Panel) -> None:
    path = Path(os.path.abspath(panel.editable))
    try:
        if not panel.reply_heading:
            _run_editor(dashboard, path)
            return
        outcome = replies.edit(
            path, panel.reply_heading, lambda copy: _run_editor(dashboard, copy), dashboard.clock()
        )
    except _EditorFailed as error:
        dashboard.notices.say(str(error), "bad")
    except (OSError, files.Unreadable) as error:
        dashboard.notices.say(f"No reply was put in {path.name}: {error}", "bad")
    else:
        dashboard.notices.say(f"{outcome.message}.", "good" if outcome.state == "done" else "warn")


def _words_of(command: str) -> list[str]:
    if os.name == "nt":  # a backslash is no escape there, and this mode keeps the quotes
        return [word.strip('"') for word in shlex.split(command, posix=False)]
    return shlex.split(command)


def _run_editor(dashboard: "Dashboard", path: Path) -> None:
    """Raises _EditorFailed."""
    editor = (
        os.environ.get("VISUAL", "").strip()
        or os.environ.get("EDITOR", "").strip()
        or ("notepad" if os.name == "nt" else "vi")
    )
    fault: BaseException | None = None
    try:
        with terminal.lent(), dashboard.suspend():
            try:  # an exception must not leave this block, or the terminal stays suspended
                program, *words = _words_of(editor)
                # Windows does not find a script such as code.cmd by its bare name.
                subprocess.run([shutil.which(program) or program, *words, str(path)], check=True)
            except (OSError, ValueError, subprocess.CalledProcessError, KeyboardInterrupt) as error:
                fault = error
    except SuspendNotSupported as error:
        fault = error
    if fault:
        raise _EditorFailed(f"The editor ({editor}) failed: {fault}") from fault
