"""What a workspace with nothing in it says."""

from collab_tui.model.blocks import Block, Cell, prose
from collab_tui.system.folders import shortened
from collab_tui.workspace.workspace import Workspace


def nothing_found(workspace: Workspace) -> list[Block]:
    if workspace.loading:
        return [prose("", Cell("Loading...", "muted"))]
    where = shortened(workspace.target.address)
    if workspace.readers:
        return [prose(f"The store for {where} is empty.", "What is written to it will show here.")]
    places = [Cell(f"  {shortened(str(place))}", "muted") for place in (workspace.places or [])[1:]]
    return [
        prose(f"Nothing found in {where}.", "Looked in:", *places),
        prose(
            "", "A store that appears will be picked up. To see an example, run: collab-tui demo"
        ),
    ]
