"""What a workspace is bound to."""

from pathlib import Path
from typing import NamedTuple


class Target(NamedTuple):
    """A place to read, with the settings that the user's own config gives it."""

    name: str
    path: Path | None = None
    url: str = ""
    local_pids: bool | None = None
    host_home: Path | None = None
    handoff_glob: str = ".workbuddy/memory/handoff*.md"
    call_cap: int = 8
    trust_extensions: bool = False
    pitfall_store: Path | None = None
    pitfall_url: str = ""
    ssh_command: tuple[str, ...] = ("ssh",)
    remote_command: tuple[str, ...] = ("collab-tui",)
    all_nodes: bool = False
    """Keep the nodes of finished runs too, as a snapshot needs."""
    with_text: bool = False
    """Put each open session's conversation text in its record."""
    is_listed: bool = False
    """It was found by `--all`, so each session belongs to exactly one such target."""
    has_sessions: bool = True
    """False if, under `--all`, an earlier target has its project's sessions."""
    fault: str = ""
    """Why it cannot be read, if that is known beforehand. Its tab shows only this."""

    @property
    def is_remote(self) -> bool:
        return self.url.startswith("ssh://")

    @property
    def address(self) -> str:
        """The target as it may be shown."""
        if self.path:
            return str(self.path)
        return public_url(self.url) if self.url else "folders that are in no project"


def bare_url(url: str) -> str:
    """A URL without its credentials, query and fragment. An ssh user name is no secret."""
    scheme, _, rest = url.partition("://")
    if scheme == "ssh":
        authority, slash, path = rest.partition("/")
        user, at, host = authority.rpartition("@")
        return f"ssh://{user.partition(':')[0]}{at}{host}{slash}{path}"
    authority, slash, path = rest.partition("#")[0].partition("?")[0].partition("/")
    return f"{scheme}://{authority.rpartition('@')[2]}{slash}{path}"


def public_url(url: str) -> str:
    """As much of a URL as may be shown. Outside ssh, even a path can be a secret."""
    scheme, _, rest = bare_url(url).partition("://")
    return f"{scheme}://{rest if scheme == 'ssh' else rest.partition('/')[0]}"
