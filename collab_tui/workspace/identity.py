"""What makes two targets the same workspace: for its journal, dismissals and settings alike."""

import os

from collab_tui.model.target import Target, bare_url
from collab_tui.system.deadline import Overdue, within

_PATIENCE = 2.0


def identity_of(target: Target) -> str:
    """A folder's real path, however it was named; or a URL without its credentials and query."""
    if not target.path and not target.url:
        return target.name
    return identity_of_address(str(target.path) if target.path else target.url)


def identity_of_address(address: str) -> str:
    if not os.path.isabs(address):
        return bare_url(address)
    try:
        return within(_PATIENCE, lambda: os.path.realpath(address))
    except Overdue:
        return address  # its disk has hung, which its reading will report
