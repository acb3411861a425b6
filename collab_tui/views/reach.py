"""Which of the keys that reach an agent are worth offering for a row."""

from collab_tui.model.records import Session
from collab_tui.views.view import Row


def reach_actions(row: Row) -> list[str]:
    """The ids of those actions. Each checks again, with a fresh probe, when it is run."""
    record = row.record
    if not isinstance(record, Session) or not record.host or record.state == "unknown":
        return []
    if record.state == "ended":
        return ["resume"] if record.commands else []
    return ["answer", "jump"]
