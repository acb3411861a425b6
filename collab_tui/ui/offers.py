"""Which of the sources' actions a row offers."""

from collab_tui.actions.catalogue import offered
from collab_tui.model.actions import Action
from collab_tui.model.attention import AttentionItem
from collab_tui.model.records import Rule
from collab_tui.views.catalogue import locate
from collab_tui.views.view import Row


def offers_for(row: Row) -> list[tuple[Action, Row]]:
    """Each action, with the row that it would act on.

    An item of the overview also offers the actions of the record that it is about, and a rule
    card those of its lesson.
    """
    rows = [row]
    if isinstance(row.record, AttentionItem):
        found = locate(row.workspace, (row.record.kind, row.record.about))
    elif isinstance(row.record, Rule):
        found = locate(row.workspace, ("lessons", row.record.lesson))
    else:
        found = None
    if found:
        rows.append(found[1])
    return [(action, each) for each in rows for action in offered(each.workspace, each.key)]


def name_of(row: Row) -> str:
    """A record's name as its own view shows it."""
    found = locate(row.workspace, row.key)
    return found[0].name(row) if found else row.key[1]
