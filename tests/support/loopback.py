"""ssh targets that need no sshd: a shell on this machine runs the remote command."""

from collab_tui.model.target import Target
from tests.support.terminal import COMMAND

_RUN_LAST_ARGUMENT = ("sh", "-c", 'for last; do :; done; eval "exec $last"', "ssh")


def loopback_target(path, *flags, remote_command=COMMAND):
    """The remote side shares this test's home folder and config."""
    return Target("shop", url=f"ssh://loopback{path}").with_options(
        ssh_command=_RUN_LAST_ARGUMENT, remote_command=(*remote_command, *flags)
    )
