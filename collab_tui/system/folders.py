"""Where things live: the user's files, our own, and other programs' per-user folders."""

import os
from functools import lru_cache
from pathlib import Path

import platformdirs

JOURNAL = "releases.jsonl"
DISMISSALS = "dismissed.json"
_path = lru_cache(maxsize=256)(Path)
"""Every workspace asks for the same few per-user folders."""
PACKAGE = Path(__file__).parent.parent


def config_file() -> Path:
    return platformdirs.user_config_path("collab-tui", appauthor=False) / "config.toml"


def state_folder() -> Path:
    return platformdirs.user_state_path("collab-tui", appauthor=False)


def styles_folder() -> Path:
    """Inside the package in a wheel, beside it in a checkout."""
    packaged = PACKAGE / "styles"
    return packaged if packaged.is_dir() else PACKAGE.parent / "styles"


def from_environment(*names: str) -> Path | None:
    """The path in the first of these variables that is not blank."""
    for name in names:
        if value := os.environ.get(name, "").strip():
            return absolute(value)
    return None


def absolute(text: str, base: Path | None = None) -> Path:
    """A path as people type it: with `~`, a trailing slash, or relative to `base`."""
    return _path(os.path.abspath(os.path.join(base or "", os.path.expanduser(text))))


def shortened(path: str) -> str:
    home = os.path.expanduser("~").rstrip(os.sep)
    return "~" + path[len(home) :] if home and (path + os.sep).startswith(home + os.sep) else path
