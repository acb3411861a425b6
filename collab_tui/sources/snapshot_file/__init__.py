"""A snapshot in a file or at a URL. Any program that writes the format gets a tab this way."""

from pathlib import Path

from collab_tui.model.target import Target
from collab_tui.sources.base import Source
from collab_tui.system import files


def places(target: Target) -> list[Path]:
    return []


def recognise(target: Target) -> str | None:
    is_file = target.path is not None and not files.is_folder(target.path)
    return target.address if is_file or target.url.startswith("http") else None


def open(target: Target, location: str) -> Source:
    from collab_tui.sources.snapshot_file.source import SnapshotSource

    return SnapshotSource(target)
