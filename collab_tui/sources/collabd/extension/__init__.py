"""A collabd workspace's `board_ext.py`. It is a source of its own, so that it delays nothing."""

from pathlib import Path

from collab_tui.model.target import Target
from collab_tui.sources import collabd
from collab_tui.sources.base import Source
from collab_tui.system import files

_DEFAULT = ".workbuddy/collab/board_ext.py"


def places(target: Target) -> list[Path]:
    found = collabd.recognise(target)
    return [found.root / _DEFAULT] if found else []


def recognise(target: Target) -> collabd.Location | None:
    found = collabd.recognise(target)
    return (
        found
        if found and (files.exists(found.root / _DEFAULT) or _is_moved(found.config))
        else None
    )


def _is_moved(config: Path) -> bool:
    """Raises Unreadable."""
    try:
        return b'"board_ext"' in files.read(config, files.MIB)[0]
    except FileNotFoundError:
        return False


def open(target: Target, location: collabd.Location) -> Source:
    from collab_tui.sources.collabd.extension.source import ExtensionSource

    return ExtensionSource(target, location)
