"""A collabd workspace's `board_ext.py`. It is a separate source, so a slow one delays nothing."""

from pathlib import Path

from collab_tui.model.target import Target
from collab_tui.sources import collabd
from collab_tui.sources.base import Source
from collab_tui.system import files

_DEFAULT_PATH = ".workbuddy/collab/board_ext.py"


def places(target: Target) -> list[Path]:
    location = collabd.recognise(target)
    return [location.root / _DEFAULT_PATH] if location else []


def recognise(target: Target) -> collabd.Location | None:
    location = collabd.recognise(target)
    if location is None:
        return None
    has_extension = files.exists(location.root / _DEFAULT_PATH) or _names_extension(location.config)
    return location if has_extension else None


def _names_extension(config: Path) -> bool:
    """Whether the config gives the extension another path. Raises Unreadable."""
    try:
        return b'"board_ext"' in files.read(config, files.MIB)[0]
    except FileNotFoundError:
        return False


def open(target: Target, location: collabd.Location) -> Source:
    from collab_tui.sources.collabd.extension.source import ExtensionSource

    return ExtensionSource(target, location)
