"""The `ssh` command for a target, and what its failures mean."""

import re
import shlex
from urllib.parse import unquote

from collab_tui.addresses import SSH_URL
from collab_tui.model.target import Target
from collab_tui.sources.ssh.options import REMOTE_COMMAND, SSH_COMMAND
from collab_tui.system.files import Unreadable

# Never prompt, start no master connection that would outlive us, and forward nothing.
_CLIENT_OPTIONS = (
    "BatchMode=yes",
    "ConnectTimeout=10",
    "ControlMaster=no",
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
)
_SERVE_ARGUMENTS = "status --json --watch --serve"
_COMMAND_NOT_FOUND = 127
_NOT_INSTALLED = (
    "collab-tui was not found on the remote machine; install it there, or set remote_command"
)
# ssh exits with 255 for all of its own failures, so only its output tells them apart.
_MEANING_OF_OUTPUT = {
    "IDENTIFICATION HAS CHANGED": "the host's key has changed; check why with ssh in a terminal",
    "Host key verification failed": (
        "unknown host key; connect once with ssh in a terminal to accept it"
    ),
    "Permission denied (": (
        "login failed; it needs a key or an agent, since nothing may prompt here"
    ),
    "unrecognized arguments": "collab-tui on the remote machine is too old; upgrade it there",
    "is not recognized": _NOT_INSTALLED,  # Windows
    "No module named collab_tui": _NOT_INSTALLED,
}


def command_for(target: Target) -> tuple[list[str], str]:
    """The command to run, and the remote path to serve. Raises Unreadable.

    The path is not in the command. It is sent as JSON on its input, so that no shell sees it.
    """
    url = SSH_URL.fullmatch(target.url)
    if url is None:
        raise Unreadable(target.address, "not of the form ssh://[user@]host[:port]/path")
    command = [*SSH_COMMAND.value_for(target), "-T"]
    for option in _CLIENT_OPTIONS:
        command += ["-o", option]
    if url["user"]:
        command += ["-l", url["user"]]
    if url["port"]:
        command += ["-p", url["port"]]
    remote_program = " ".join(map(_quote, REMOTE_COMMAND.value_for(target)))
    command += ["--", url["host"] or url["ip"], f"{remote_program} {_SERVE_ARGUMENTS}"]
    # In /~/folder and /C:/folder, the first slash only separates the path from the host.
    return command, re.sub(r"^/(?=~(/|$)|[A-Za-z]:/)", "", unquote(url["path"]))


def _quote(word: str) -> str:
    """A word quoted for the remote shell, which may still expand a leading `~/`."""
    return f"~/{shlex.quote(word[2:])}" if word.startswith("~/") else shlex.quote(word)


def explain_exit(code: int | None, stderr: str, was_established: bool) -> str:
    """Why the command ended, in one line for the operator."""
    lines = [line.strip() for line in stderr.splitlines() if line.strip()]
    last_line = lines[-1][:300] if lines else ""
    if was_established:
        return "the connection was lost" + (f": {last_line}" if last_line else "")
    for output, meaning in _MEANING_OF_OUTPUT.items():
        if output in stderr:
            return meaning
    if code == _COMMAND_NOT_FOUND:
        return _NOT_INSTALLED
    return last_line or f"ssh ended with code {code}"
