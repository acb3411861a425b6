from collab_tui.model.attention import fingerprint
from collab_tui.workspace.workspace import Workspace


def version_1_fingerprint(workspace: Workspace, name: str) -> str:
    return fingerprint(workspace.report.attention[name])
