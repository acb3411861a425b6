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
_INDEX = "_index.json"
_STORE_FILES = (_INDEX, "_index_log", "hippocampus/inbox.jsonl")
_LAYERS_OF_EVERY_STORE = LAYERS[:4]


def places(target: Target) -> list[Path]:
    return [target.path / _INDEX] if target.path else []


def recognise(target: Target) -> Path | None:
    root = target.path
    if root is None or not files.is_folder(root):
        return None
    if any(files.exists(root / name) for name in _STORE_FILES):
        return root
    # A store that has never been indexed has only its layers' folders.
    has_layers = all(files.is_folder(root / layer) for layer in _LAYERS_OF_EVERY_STORE)
    return root if has_layers else None


def open(target: Target, location: Path) -> Source:
    from collab_tui.sources.memory_graph.source import MemorySource

    return MemorySource(location)
