"""collabd's web board, for a URL that has no path or that ends in `/board.json`."""

from pathlib import Path
from urllib.parse import urlsplit

from collab_tui.model.target import Target, bare_url
from collab_tui.sources.base import Source


def places(target: Target) -> list[Path]:
    return []


def recognise(target: Target) -> str | None:
    if not target.url.startswith("http"):
        return None
    path = _path_of(target)
    return target.address if path in ("", "/") or path.endswith("/board.json") else None


def open(target: Target, location: str) -> Source:
    from collab_tui.sources.collabd.board.source import BoardSource

    return BoardSource(target.url, _path_of(target).rstrip("/") or "/board.json")


def _path_of(target: Target) -> str:
    return urlsplit(bare_url(target.url)).path
