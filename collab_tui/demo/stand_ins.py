"""The programs `claude` and `omo` as the demo has them. They are first on its PATH, so that
resuming something there never starts a real agent.

Each is a small script that runs this module with the demo's folder, its own name and its arguments.
"""

import os
import shlex
import subprocess
import sys
import threading
import time
from pathlib import Path

from collab_tui.demo.files import made_up_id, write

_PROGRAMS = ("claude", "omo")
_CHECK_INTERVAL = 0.2


def folder_in(root: Path) -> Path:
    return root / "bin"


def install(root: Path) -> None:
    for name in _PROGRAMS:
        words = command(root, name)
        if os.name == "nt":
            write(folder_in(root) / f"{name}.cmd", f"@{subprocess.list2cmdline(words)} %*\r\n")
        else:
            write(folder_in(root) / name, f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
            (folder_in(root) / name).chmod(0o755)


def command(root: Path, program: str) -> list[str]:
    """The words that run a stand-in with this very copy of collab-tui, from any folder."""
    package_parent = str(Path(__file__).parents[2])
    code = f"import sys; sys.path.insert(0, sys.argv.pop(1)); import {__name__} as it; it.main()"
    return [sys.executable, "-P", "-X", "utf8", "-c", code, package_parent, str(root), program]


def main() -> None:
    """Both programs take the id of a session as their last argument."""
    folder, program, *options, session_id = sys.argv[1:]
    root = Path(folder)
    threading.Thread(target=_exit_with_the_demo, args=(root,), daemon=True).start()
    if program == "omo":
        from collab_tui.demo.scripted_engine import resume_run

        resume_run(Path.cwd(), session_id)
    else:
        from collab_tui.demo.cast import CAST
        from collab_tui.demo.scripted_agent import ScriptedAgent

        role = next(role for role in CAST if made_up_id(role.name) == session_id)
        ScriptedAgent(root, role, is_resumed="--resume" in options).run()


def _exit_with_the_demo(root: Path) -> None:
    """A stand-in may run in the user's own tmux, where the demo cannot end it."""
    while folder_in(root).is_dir():
        time.sleep(_CHECK_INTERVAL)
    os._exit(0)
