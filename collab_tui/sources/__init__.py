"""One package per watched system. Each is a `base.Kind`, and is registered here."""

from collab_tui.sources import collabd, memory_graph, omo, pitfall
from collab_tui.sources.base import Kind
from collab_tui.sources.collabd import board, extension

KINDS: dict[str, Kind] = {
    "omo": omo,
    "collabd": collabd,
    "collabd extension": extension,
    "collabd board": board,
    "pitfall": pitfall,
    "memory graph": memory_graph,
}
