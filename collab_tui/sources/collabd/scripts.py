"""Commands that run collabd's own scripts on a workspace, from any folder."""

import shutil
import sys
from pathlib import Path

from collab_tui.model.blocks import Cell, prose
from collab_tui.model.records import Command, Panel
from collab_tui.sources.collabd import host_home
from collab_tui.sources.collabd.layout import Layout
from collab_tui.system import files
from collab_tui.system.shell import with_environment

DAEMON = "collabd.py"
_LOCK_GUARD = "handoff-guard.sh"


def why_not_runnable(layout: Layout, script: str) -> str:
    """Why no command can be offered for a script; empty if one can."""
    if layout.elsewhere:
        return f"the config is for {layout.elsewhere}, so {script} would act there"
    path = _path(layout, script)
    try:
        return "" if files.exists(path) else f"there is no {path}"
    except files.Unreadable as error:
        return str(error)


def command(layout: Layout, label: str, script: str, *arguments: str) -> Command:
    variables = {"COLLABD_WORKSPACE": str(layout.root), "COLLABD_CONFIG": str(layout.config_path)}
    if layout.host != host_home():
        variables["CODEBUDDY_CONFIG_DIR"] = str(layout.host)
    interpreter = _python() if script.endswith(".py") else "bash"
    words = (interpreter, str(_path(layout, script)), *arguments)
    return Command(label, with_environment(variables, words))


def locks_panel(layout: Layout) -> Panel:
    panel = Panel(
        id="locks",
        view="Claims",
        title="Exec and domain locks",
        summary="not shown: their storage is unknown",
        tone="muted",
        order=41,
    )
    if why_not_runnable(layout, _LOCK_GUARD):
        advice = Cell(f"collabd's {_LOCK_GUARD} --status lists them.", "muted")
        return panel._replace(blocks=(prose("", advice),))
    return panel._replace(commands=(command(layout, "list them", _LOCK_GUARD, "--status"),))


def _path(layout: Layout, script: str) -> Path:
    """The host runs the skill's own scripts. A copy inside a workspace is out of date."""
    return layout.host / "skills/multi-session-collab/scripts" / script


def _python() -> str:
    name = "python" if sys.platform == "win32" else "python3"
    return name if shutil.which(name) else sys.executable
