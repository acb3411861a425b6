"""What is read only for the selected run."""

from collab_tui.model.blocks import Cell, prose
from collab_tui.model.records import Detail
from collab_tui.sources.omo.facts import nodes_of
from collab_tui.sources.omo.store import Store


def of_run(store: Store, run_id: str) -> Detail:
    checkpoint = store.load(run_id).checkpoint
    errors = [
        Cell(f"{node.id}: {node.error.message} ({node.error.code})", "bad")
        for node in checkpoint.nodes
        if node.error
    ]
    diagnostics = [Cell(f"{item.kind}: {item.message}", "warn") for item in checkpoint.diagnostics]
    blocks = (prose("Errors", *errors), prose("Diagnostics", *diagnostics))
    return Detail(blocks, nodes_of(checkpoint, {}))
