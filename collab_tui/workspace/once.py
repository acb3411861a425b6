"""One reading of several workspaces, for the commands that print and exit."""

import threading
from collections.abc import Callable

from collab_tui.workspace.workspace import Workspace

_TURN = 1.0


def read_all(
    workspaces: list[Workspace], then: Callable[[Workspace], object] = lambda _: None
) -> list[Workspace]:
    """Read each once, call `then` with it, and close it.

    Local ones take turns, which is faster than sharing the interpreter, but one that is slow
    or hung does not keep the rest waiting.
    """
    faults: list[Exception] = []

    def read(workspace: Workspace) -> None:
        try:
            then(workspace.read_once())
        except Exception as error:
            faults.append(error)

    threads = []
    try:
        for workspace in sorted(workspaces, key=lambda each: not each.target.url):
            threads.append(threading.Thread(target=read, args=(workspace,), daemon=True))
            threads[-1].start()
            threads[-1].join(0 if workspace.target.url else _TURN)
        for thread in threads:
            thread.join()
    finally:
        for workspace in workspaces:
            workspace.close()
    if faults:
        raise faults[0]
    return workspaces
