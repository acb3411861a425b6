"""The `ssh` command line for a target."""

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


def command_for(target: Target, asks_for_text: bool = True) -> tuple[list[str], str]:
    """The command to run, and the remote path to serve. Raises Unreadable.

    The path is not in the command. It is sent as JSON on its input, so that no shell sees it.
    `--with-text` only permits text: none is sent until it is requested.
    """
    url = SSH_URL.fullmatch(target.url)
    if url is None:
        raise Unreadable(
            target.address, "not of the form ssh://[user@]host[:port]/path", code="invalid_url"
        )
    command = [*SSH_COMMAND.value_for(target), "-T"]
    for option in _CLIENT_OPTIONS:
        command += ["-o", option]
    if url["user"]:
        command += ["-l", url["user"]]
    if url["port"]:
        command += ["-p", url["port"]]
    remote_program = " ".join(map(_quote, REMOTE_COMMAND.value_for(target)))
    arguments = f"{_SERVE_ARGUMENTS} --with-text" if asks_for_text else _SERVE_ARGUMENTS
    command += ["--", url["host"] or url["ip"], f"{remote_program} {arguments}"]
    # In /~/folder and /C:/folder, the first slash only separates the path from the host.
    return command, re.sub(r"^/(?=~(/|$)|[A-Za-z]:/)", "", unquote(url["path"]))


def _quote(word: str) -> str:
    """A word quoted for the remote shell, which may still expand a leading `~/`."""
    return f"~/{shlex.quote(word[2:])}" if word.startswith("~/") else shlex.quote(word)
