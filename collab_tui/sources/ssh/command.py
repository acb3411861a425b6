"""The `ssh` command for a target, and what its failures mean."""

import re
import shlex
from urllib.parse import unquote

from collab_tui.addresses import SSH_URL
from collab_tui.model.target import Target
from collab_tui.sources.ssh.options import REMOTE_COMMAND, SSH_COMMAND
from collab_tui.system.files import Unreadable

# Never prompt, start no master connection that would outlive us, and forward nothing.
_OPTIONS = (
    "BatchMode=yes",
    "ConnectTimeout=10",
    "ControlMaster=no",
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
)
_FAILURES = (
    ("IDENTIFICATION HAS CHANGED", "the host's key has changed; check why with ssh in a terminal"),
    (
        "Host key verification failed",
        "unknown host key; connect once with ssh in a terminal to accept it",
    ),
    (
        "Permission denied (",
        "login failed; it needs a key or an agent, since nothing may prompt here",
    ),
    ("unrecognized arguments", "collab-tui on the far side is too old; upgrade it there"),
)


def command_for(target: Target) -> tuple[list[str], str]:
    """The command, and the far path. The path is sent as JSON on its input, so no shell sees it."""
    found = SSH_URL.fullmatch(target.url)
    if found is None:
        raise Unreadable(target.address, "not of the form ssh://[user@]host[:port]/path")
    command = [
        *SSH_COMMAND.value_for(target),
        "-T",
        *(word for option in _OPTIONS for word in ("-o", option)),
    ]
    for flag, value in (("-l", found["user"]), ("-p", found["port"])):
        command += [flag, value] if value else []
    remote = (
        f"~/{shlex.quote(word[2:])}" if word.startswith("~/") else shlex.quote(word)
        for word in REMOTE_COMMAND.value_for(target)
    )
    command += [
        "--",
        found["host"] or found["ip"],
        " ".join([*remote, "status --json --watch --serve"]),
    ]
    return command, re.sub(r"^/(?=~(/|$)|[A-Za-z]:/)", "", unquote(found["path"]))


def explain(code: int | None, errors: str, was_connected: bool) -> str:
    last = next((line.strip() for line in reversed(errors.splitlines()) if line.strip()), "")[:300]
    if was_connected:
        return "the connection was lost" + (f": {last}" if last else "")
    if known := next((meaning for sign, meaning in _FAILURES if sign in errors), None):
        return known
    if code == 127 or "is not recognized" in errors or "No module named collab_tui" in errors:
        return "collab-tui was not found on the far side; install it there, or set remote_command"
    return last or f"ssh ended with code {code}"
