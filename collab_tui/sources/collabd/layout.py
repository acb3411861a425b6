"""Where a workspace's files are. The folder that we were given wins over its config."""

import os
from pathlib import Path, PureWindowsPath

from collab_tui.model.target import Target
from collab_tui.sources.collabd import host_home
from collab_tui.sources.collabd.formats import Config
from collab_tui.sources.collabd.options import HOST_HOME
from collab_tui.system import files
from collab_tui.system.files import Unreadable


def comparable(path: str) -> str:
    """A path from the data, which may be a Windows one, in a form that compares."""
    plain = path.strip().replace("\\", "/").rstrip("/")
    return plain.lower() if PureWindowsPath(plain).drive else plain


def last_segment(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def _is_absolute(path: str) -> bool:
    return path.startswith(("/", "\\")) or bool(PureWindowsPath(path).drive)


class Layout:
    """Raises Unreadable if the config would lead into another workspace."""

    def __init__(self, target: Target, root: Path, config_path: Path, config: Config) -> None:
        self.root = root
        self.config = config
        self.config_path = config_path
        declared = (config.workspace or "").strip()
        self._declared = declared if _is_absolute(declared) else ""
        self._owned = bool(self._declared) and os.path.realpath(declared) == os.path.realpath(root)
        self.elsewhere = "" if self._owned else self._declared
        """The other folder that the config was written for, if this is a copy or a mount."""

        self.inbox = self._resolve("inbox", config.inbox or "tmp/supervise-inbox")
        self.claims = self._confine("claims", self.inbox / "claims")
        self.stale = self._confine("claims-stale", self.inbox / "claims-stale")
        named = config.taskgraph
        self.graph = self._resolve("taskgraph", named) if named else self.inbox / "taskgraph.json"
        self.heartbeat = root / ".workbuddy/collab/logs/supervise-heartbeat.json"

        self.host = HOST_HOME.value_for(target) or host_home()
        own = config.host_db if HOST_HOME.value_for(target) is None else ""
        self.database = self._rebase(own) if own else self.host / "workbuddy.db"

    @property
    def folders_of_sessions(self) -> tuple[str, ...]:
        """The working folders that make a session ours. Those of a local original do not."""
        names = [str(self.root), os.path.realpath(self.root)]
        # An original that cannot be looked at may well be there.
        if self.elsewhere and files.signature(self.elsewhere) is None:
            names.append(self.elsewhere)
        return tuple(dict.fromkeys(map(comparable, names)))

    def extension(self) -> Path:
        return self._resolve("board_ext", self.config.board_ext or ".workbuddy/collab/board_ext.py")

    def lacks(self, named: str) -> bool:
        """Whether a path in the data is missing. Raises Unreadable.

        A network share is not tried, since that could leak a login.
        """
        path = Path(os.path.normpath(self._rebase(named)))
        return not named.startswith(("\\\\", "//")) and not files.exists(path)

    def _rebase(self, value: str) -> Path:
        path = value.strip().replace("\\", "/")
        prefix = comparable(self._declared) + "/"
        if self._declared and (comparable(path) + "/").startswith(prefix):
            return self.root / path[len(prefix) :]
        return Path(path) if _is_absolute(path) else self.root / path

    def _resolve(self, key: str, value: str) -> Path:
        return self._confine(key, self._rebase(value))

    def _confine(self, key: str, path: Path) -> Path:
        """Only a config that names this very folder as its workspace may point outside it."""
        if "\0" not in str(path) and path.is_absolute():
            real, plain = Path(os.path.realpath(path)), Path(os.path.normpath(path))
            if real.is_relative_to(os.path.realpath(self.root)) or self._owned:
                return plain
            if plain.is_relative_to(self.root):  # a link leads out
                files.status_of(plain)  # if its disk has gone, that is the fault to report
                path = real
        raise Unreadable(
            self.config_path,
            f"{key} is outside this folder ({path}) and may be another workspace's; "
            f"if it is this one's, set workspace to {self.root}",
        )
