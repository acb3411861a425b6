"""The `ssh` command line for a target."""

import re
import shlex
from collections.abc import Sequence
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
_SERVE_ARGUMENTS = ("status", "--json", "--watch", "--serve")


def command_for(target: Target, asks_for_text: bool = True) -> tuple[list[str], str]:
    """The command to run, and the remote path to serve. Raises Unreadable.

    The path is not in the command. It is sent as JSON on its input, so that no shell sees it.
    `--with-text` only permits text: none is sent until it is requested.
    """
    arguments = [*_SERVE_ARGUMENTS, "--with-text"] if asks_for_text else _SERVE_ARGUMENTS
    return ssh_command(target, arguments), remote_path(target)


def ssh_command(target: Target, arguments: Sequence[str], on_a_terminal: bool = False) -> list[str]:
    """The command that runs collab-tui there with these arguments. Raises Unreadable."""
    url = _parts_of_url(target)
    command = [*SSH_COMMAND.value_for(target), "-t" if on_a_terminal else "-T"]
    for option in _CLIENT_OPTIONS:
        command += ["-o", option]
    if url["user"]:
        command += ["-l", url["user"]]
    if url["port"]:
        command += ["-p", url["port"]]
    remote_program = " ".join(map(_quote, REMOTE_COMMAND.value_for(target)))
    return [*command, "--", url["host"] or url["ip"], f"{remote_program} {shlex.join(arguments)}"]


def remote_path(target: Target) -> str:
    """The workspace's path on the remote machine. Raises Unreadable."""
    # In /~/folder and /C:/folder, the first slash only separates the path from the host.
    return re.sub(r"^/(?=~(/|$)|[A-Za-z]:/)", "", unquote(_parts_of_url(target)["path"]))


def _parts_of_url(target: Target) -> re.Match[str]:
    url = SSH_URL.fullmatch(target.url)
    if url is None:
        raise Unreadable(
            target.address, "not of the form ssh://[user@]host[:port]/path", code="invalid_url"
        )
    return url


def _quote(word: str) -> str:
    """A word quoted for the remote shell, which may still expand a leading `~/`."""
    return f"~/{shlex.quote(word[2:])}" if word.startswith("~/") else shlex.quote(word)
