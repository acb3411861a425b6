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
from collab_tui.sources.base import Kind
from collab_tui.sources.collabd import board, extension

BUILT_IN: dict[str, Kind] = {
    "omo": omo,
    "collabd": collabd,
    "collabd extension": extension,
    "collabd board": board,
    "pitfall": pitfall,
    "memory graph": memory_graph,
    **hosts.HOSTS,
    "ssh": ssh,
}
LAST_RESORT: dict[str, Kind] = {"snapshot": snapshot}
"""Asked only if no other kind recognises the target, since it takes any file or URL."""


def kinds() -> dict[str, Kind]:
    return BUILT_IN | plugins.installed() | LAST_RESORT
