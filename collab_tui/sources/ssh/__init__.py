"""A workspace on another machine, read by collab-tui there through the system's `ssh`."""

import re
from pathlib import Path

from collab_tui.model.target import Target
from collab_tui.sources.base import Source

ADDRESS = re.compile(
    r"ssh://(?:(?P<user>\w[\w.@-]*)@)?(?:(?P<host>\w[\w.-]*)|\[(?P<ip>[0-9a-fA-F:.]+)\])"
    r"(?::(?P<port>\d{1,5}))?(?P<path>/.*)",
    re.DOTALL,
)
"""Neither user nor host can begin like an option, or hold what a proxy command's shell reads."""


def places(target: Target) -> list[Path]:
    return []


def recognise(target: Target) -> str | None:
    return target.address if target.is_remote else None


def open(target: Target, location: str) -> Source:
    from collab_tui.sources.ssh.source import SshSource

    return SshSource(target)
