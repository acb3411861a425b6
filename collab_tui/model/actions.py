"""Something that the operator can do with a key."""

from collections.abc import Callable
from typing import Any, NamedTuple

from collab_tui.model.permission import Outcome


class Action(NamedTuple):
    """Key bindings, hints, help, the palette, `--read-only` and ssh all read this record.

    The dashboard's own actions need only the first five fields. A source's action has the rest.
    """

    id: str
    """Its name in the config's `[keys]` table."""
    keys: tuple[str, ...]
    label: str
    """A word or two, for the key hints and the dialog's button."""
    description: str
    """One line, for the help and the palette."""
    writes: bool = False
    """Whether it changes anything outside collab-tui. If so, it is confirmed first, and
    `--read-only` refuses it."""
    applies_to: type | None = None
    """The type of record that it acts on."""
    confirmation: str = ""
    """What the dialog says will happen."""
    disabled_reason: Callable[[Any], str] = lambda record: ""
    """Why it cannot be done to this record, or "" if it can. It is called on the UI thread."""
    run: Callable[[Any, Any], Outcome] | None = None
    """Does it, given the source and the record, off the UI thread. It may raise Refused."""
    whole_store: bool = False
    """Whether it acts on the record's whole store, and so runs once whatever is selected."""
    words: tuple[str, ...] = ()
    """For one of the user's own commands: its program and arguments, with placeholders."""
