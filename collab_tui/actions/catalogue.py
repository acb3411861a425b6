"""The actions that source types declare, and which of them apply to a record.

The dashboard imports this at launch, so it must not import pydantic.
"""

from collections.abc import Iterable
from functools import cache

from collab_tui.model.actions import Action
from collab_tui.model.records import KINDS, Key
from collab_tui.sources import BUILT_IN, source_types
from collab_tui.workspace.workspace import Workspace


@cache
def source_actions() -> tuple[Action, ...]:
    """Every action that a source type declares, plug-ins included. No two have the same id."""
    return tuple(action for each in source_types().values() for action in each.actions)


def offered(workspace: Workspace, key: Key) -> list[Action]:
    """The actions that this record's own source declares for its type, disabled ones included.

    It takes no lock and does no I/O, so the dashboard may call it at every key.
    """
    source_name = workspace.source_of(key)
    if not source_name:
        return []
    declared: Iterable[Action] = ()
    if workspace.target.is_remote:
        declared = _declared_remotely(workspace, source_name, key)
    elif source_type := source_types().get(source_name):
        declared = source_type.actions
    return [it for it in declared if it.applies_to and KINDS[it.applies_to] == key[0]]


def _declared_remotely(workspace: Workspace, source_name: str, key: Key) -> list[Action]:
    """Only the remote machine knows which of its sources a record came from.

    If it has not said (it runs 0.1.0, or the connection is down), the built-in actions are
    offered, and trying one gives the reason if it cannot be done.
    """
    reader = workspace.readers.get(source_name)
    source = reader.source if reader else None
    ids = source.remote_action_ids(key) if source else None
    if ids is None:
        return [action for each in BUILT_IN.values() for action in each.actions]
    return [action for action in source_actions() if action.id in ids]
