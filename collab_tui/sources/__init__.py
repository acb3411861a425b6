"""One package per watched system. Each is a `base.Kind`, and is registered here."""

from collab_tui.sources import (
    collabd,
    hosts,
    memory_graph,
    omo,
    pitfall,
    plugins,
    snapshot,
    ssh,
)
from collab_tui.sources.base import SourceType
from collab_tui.sources.collabd import board, extension

BUILT_IN: dict[str, SourceType] = {
    "omo": omo,
    "collabd": collabd,
    "collabd extension": extension,
    "collabd board": board,
    "pitfall": pitfall,
    "memory graph": memory_graph,
    **hosts.HOSTS,
    "ssh": ssh,
}
LAST_RESORT: dict[str, SourceType] = {"snapshot": snapshot}
"""Asked only if no other kind recognises the target, since it takes any file or URL."""


def source_types() -> dict[str, SourceType]:
    return BUILT_IN | plugins.installed() | LAST_RESORT
