"""Actions on an ssh workspace run on the far side, with its checks and its journal."""

from typing import Any

from collab_tui.actions.lookup import is_meant
from collab_tui.model.permission import Outcome, Refused
from collab_tui.model.records import Release
from collab_tui.sources.base import NoReply
from collab_tui.workspace.workspace import Workspace


def _ask(workspace: Workspace, question: dict[str, Any]) -> Outcome | Release:
    from collab_tui.snapshot import wire

    for reader in workspace.readers.values():
        answer = reader.call(lambda source: source.forward(question))
        found: Outcome | Release = wire.adapter(
            Outcome if "state" in answer else Release
        ).validate_python(answer)
        return found
    raise Refused("it is not connected")


def act(workspace: Workspace, **question: Any) -> Outcome:
    try:
        answer = _ask(workspace, question)
    except NoReply as lost:
        return Outcome(
            "uncertain", f"{lost}; look at the claim and at Releases before trying again"
        )
    return (
        answer if isinstance(answer, Outcome) else Outcome("uncertain", "the answer made no sense")
    )


def undoable(workspace: Workspace, word: str) -> Release:
    try:
        answer = _ask(workspace, {"call": "undoable", "which": word})
    except NoReply as lost:
        raise Refused(str(lost)) from lost
    if isinstance(answer, Outcome):
        raise Refused(answer.message)
    if word and not is_meant(answer, word):
        raise Refused("collab-tui on the far side can undo only the last release; upgrade it there")
    return answer
