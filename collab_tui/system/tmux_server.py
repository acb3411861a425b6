"""Runs commands on a tmux server, through libtmux."""

TIMEOUT = 2.0


class TmuxError(Exception):
    """tmux is missing, did not answer, or refused the command."""


def run(socket: str, *words: str) -> list[str]:
    """Run a command, and return its lines of output. With no socket it is the default server."""
    import libtmux  # it takes as long to import as a whole `status`
    from libtmux.exc import LibTmuxException

    try:
        result = libtmux.Server(socket_path=socket or None).cmd(*words, timeout=TIMEOUT)
    except (LibTmuxException, OSError, ValueError) as error:
        raise TmuxError(str(error) or "tmux is not installed") from error
    if result.returncode:
        raise TmuxError(" ".join(result.stderr))
    return result.stdout
