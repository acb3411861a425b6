"""The details of one node of a run."""

from collections.abc import Sequence

from collab_tui.model.blocks import Block, Cell, fields, prose
from collab_tui.model.header import icon
from collab_tui.model.records import Detail, Node
from collab_tui.model.verdict import JudgedClaim
from collab_tui.views.claims import verdict_cell
from collab_tui.views.graph_drawing import FOLDED
from collab_tui.views.nodes import stopwatch
from collab_tui.wording.phrases import join_limited

_NAMES_SHOWN = 12


def describe_node(
    node: Node, claim: JudgedClaim | None, dependents: Sequence[str], detail: Detail, now: float
) -> list[Block]:
    if node.id == FOLDED:
        return [prose("", Cell("Finished nodes, folded into one.", "muted"))]
    state = [f"{icon(node.state)} {node.state}", stopwatch(node, now), node.route]
    facts = fields(
        "",
        ("state", " · ".join(filter(None, state))),
        ("claim", verdict_cell(claim) if claim else None),
        ("note", "" if claim else node.note),
        ("needs", join_limited([name for name in node.depends_on if name != FOLDED], _NAMES_SHOWN)),
        ("needed by", join_limited(list(dependents), _NAMES_SHOWN)),
    )
    from_source = list(detail.blocks)
    if detail.text:
        from_source.append(prose("Description", detail.text.prompt))
    if from_source and from_source[0].kind == "fields":  # so that the labels line up
        facts = facts._replace(rows=facts.rows + from_source.pop(0).rows)
    return [facts, *from_source]
