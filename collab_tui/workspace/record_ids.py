"""Keeps records apart when two sources give them the same id.

A record has its *own id*, which its source knows it by, and a *shown id*, which is in the report,
in JSON and on the command line. They are the same unless sources collide. Then the source that
comes first keeps the id, and each other source's records are shown as `<id>@<source>`.
"""

from collections.abc import Container, Iterable
from dataclasses import dataclass

from collab_tui.model.records import Alert, Record, Rule, Run

SEPARATOR = "@"

_LINKED_KINDS = (
    {"runs", "claims"},
    {"runs", "usage"},
    {"sessions", "usage"},
    {"lessons", "rules"},
)
"""Records of these kinds belong together if they have the same id, as a run and its lease do."""


@dataclass(slots=True, eq=False)
class Entry:
    """A record as its source gave it, and where it came from."""

    source: str
    part: str
    kind: str
    record: Record
    shown_id: str | None = None
    """None while it is not in the report."""


def shown_ids(entries: Iterable[Entry], own_ids: Container[str]) -> dict[Entry, str | None]:
    """The shown id of each entry with one own id. They must be in their sources' order.

    All of a source's entries get the same one, which keeps a run with its lease and its usage.
    A problem that an earlier source reports in the same words gets None, so it is listed once.
    """
    earlier: list[Entry] = []
    repeats: list[Entry] = []
    outranked_sources = set()
    for entry in entries:
        if entry.kind == "problems" and any(entry.record == other.record for other in earlier):
            repeats.append(entry)
            continue
        if any(_collide(entry, other) for other in earlier):
            outranked_sources.add(entry.source)
        earlier.append(entry)
    ids: dict[Entry, str | None] = dict.fromkeys(repeats)
    for entry in earlier:
        is_outranked = entry.source in outranked_sources
        ids[entry] = _scoped_id(entry, own_ids) if is_outranked else entry.record.id
    return ids


def _collide(one: Entry, other: Entry) -> bool:
    if one.source == other.source:
        return False
    return one.kind == other.kind or {one.kind, other.kind} in _LINKED_KINDS


def _scoped_id(entry: Entry, own_ids: Container[str]) -> str:
    scoped = f"{entry.record.id}{SEPARATOR}{entry.source}"
    while scoped in own_ids:  # some record has this very id
        scoped += "~"
    return scoped


def has_references(record: Record) -> bool:
    """Whether a record names another by its id."""
    if isinstance(record, Run):
        return any(node.claim for node in record.nodes or ())
    return isinstance(record, Alert | Rule)


def with_id(record: Record, shown_id: str) -> Record:
    """The same record under another id."""
    if isinstance(record, Alert) and not record.code and "/" not in record.id:
        # Its code would otherwise default to the new id.
        has_only_words = not (record.since_at or record.occurrence)
        occurrence = record.cause if has_only_words else record.occurrence
        return record._replace(id=shown_id, code=record.id, occurrence=occurrence)
    return record._replace(id=shown_id)
