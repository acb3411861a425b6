"""collabd's web board, by URL."""

from pathlib import Path
from urllib.parse import urlsplit

from collab_tui.model.target import Target, bare_url
from collab_tui.sources.base import Source


def places(target: Target) -> list[Path]:
    return []


def recognise(target: Target) -> str | None:
    return target.address if is_board(target) else None


def is_board(target: Target) -> bool:
    path = urlsplit(bare_url(target.url)).path if target.url.startswith("http") else None
    return path is not None and (path in ("", "/") or path.endswith("/board.json"))


def open(target: Target, location: str) -> Source:
    from collab_tui.sources.collabd.board.source import BoardSource

    path = urlsplit(bare_url(target.url)).path
    return BoardSource(target.url, path.rstrip("/") or "/board.json")
