"""The memory graph of dsh-memory (md_cg). The target is the store's root."""

from pathlib import Path

from collab_tui.model.target import Target
from collab_tui.sources.base import Source
from collab_tui.system import files

LAYERS = (
    "anchor",
    "structural",
    "knowledge",
    "contextual",
    "self",
    "rejected",
    "unresolved",
    "goals",
)
_SIGNS = ("_index.json", "_index_log", "hippocampus/inbox.jsonl")


def places(target: Target) -> list[Path]:
    return [target.path / _SIGNS[0]] if target.path else []


def recognise(target: Target) -> Path | None:
    root = target.path
    if root is None or not files.is_folder(root):
        return None
    # A store that has never been indexed has only its layers.
    found = any(files.exists(root / sign) for sign in _SIGNS) or all(
        files.is_folder(root / layer) for layer in LAYERS[:4]
    )
    return root if found else None


def open(target: Target, location: Path) -> Source:
    from collab_tui.sources.memory_graph.source import MemorySource

    return MemorySource(location)
