"""What a workspace with nothing in it says."""

from collab_tui.model.blocks import Block, Cell, prose
from collab_tui.system.folders import shortened
from collab_tui.workspace.workspace import Workspace


def nothing_found(workspace: Workspace) -> list[Block]:
    if workspace.loading:
        return [prose("", Cell("Loading...", "muted"))]
    where = shortened(workspace.target.address)
    empty = [f"The {name} store has nothing for it yet." for name in workspace.found]
    places = [Cell(f"  {shortened(str(place))}", "muted") for place in (workspace.places or [])[1:]]
    return [
        prose(f"Nothing found in {where}.", *empty, *["Looked in:"] * bool(places), *places),
        prose(
            "", "A store that appears will be picked up. To see an example, run: collab-tui demo"
        ),
    ]
