"""`dismissed.json`: which alerts the operator has dismissed in each workspace."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from collab_tui.system import files, state, writing
from collab_tui.system.files import Unreadable
from collab_tui.system.folders import DISMISSALS
from collab_tui.workspace.identity import identity_of_address

VERSION = 2


class Mark(NamedTuple):
    """One dismissal. `source` is the source that raised the alert, if one did.

    Version 1 stored a fingerprint alone, made from the wording of that time. Such a mark has
    None for `source` until its alert is next seen.
    """

    fingerprint: str
    source: str | None


Marks = dict[str, dict[str, Mark]]
"""By workspace identity, then by alert id."""
Edits = dict[tuple[str, str], Mark | None]
"""By workspace identity and alert id. None removes a mark."""


class Corrupt(Unreadable):
    """The file was read, but it is not a list of dismissals."""


class DismissalFile:
    def __init__(self, state_folder: Path) -> None:
        self.path = state_folder / DISMISSALS

    def load(self) -> Marks:
        """Raises Unreadable."""
        try:
            data, _ = files.read(self.path)
        except FileNotFoundError:
            return {}
        try:
            document = json.loads(data)
            if document["version"] > VERSION:
                raise Unreadable(self.path, "a newer collab-tui wrote it")
            return _marks_in(document)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise Corrupt(self.path, "not a list of dismissals") from error

    def save(self, edits: Edits) -> None:
        """Apply edits to what the file holds now. Raises Unreadable or OSError."""
        with state.locked(self.path):
            try:
                marks = self.load()
            except Corrupt:
                self.path.rename(writing.sibling(self.path, "corrupt"))
                marks = {}
            stored = {
                identity: {name: _stored(mark) for name, mark in own.items()}
                for identity, own in edited(marks, edits).items()
                if own
            }
            state.replace(self.path, json.dumps({"version": VERSION, "dismissed": stored}).encode())


def edited(marks: Marks, edits: Edits) -> Marks:
    result = {identity: dict(own) for identity, own in marks.items()}
    for (identity, name), mark in edits.items():
        own = result.setdefault(identity, {})
        if mark is None:
            own.pop(name, None)
        else:
            own[name] = mark
    return result


def _marks_in(document: dict[str, Any]) -> Marks:
    marks: Marks = {}
    for key, own in document["dismissed"].items():
        # Version 1 has each workspace under the name that was typed, which may be a link.
        identity = identity_of_address(key) if document["version"] == 1 else key
        for name, stored in own.items():
            mark = Mark(stored, None) if isinstance(stored, str) else Mark(**stored)
            if not isinstance(mark.fingerprint, str) or not isinstance(mark.source, str | None):
                raise TypeError("a dismissal holds something other than text")
            marks.setdefault(identity, {})[name] = mark
    return marks


def _stored(mark: Mark) -> object:
    return mark.fingerprint if mark.source is None else mark._asdict()
