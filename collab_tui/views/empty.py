"""What is shown for a workspace that has no records."""

from collab_tui.model.blocks import Block, Cell, prose
from collab_tui.system.folders import shortened
from collab_tui.wording.phrases import phrase
from collab_tui.workspace.workspace import Workspace


def nothing_found(workspace: Workspace) -> list[Block]:
    """Which stores are empty, where else the sources looked, and what to try."""
    if workspace.loading:
        return [prose("", Cell("Loading...", "muted"))]
    title = phrase("Nothing found in {target}.", target=shortened(workspace.target.address))
    paragraphs: list[Cell | str] = [
        phrase("The {source} store has nothing for it yet.", source=name)
        for name in workspace.store_locations
    ]
    if places := (workspace.search_paths or [])[1:]:  # the first is the target itself
        paragraphs.append("Looked in:")
        paragraphs += [Cell(f"  {shortened(str(place))}", "muted") for place in places]
    hint = "A store that appears will be picked up. To see an example, run: collab-tui demo"
    return [prose(title, *paragraphs), prose("", hint)]
