"""The panel that lists where the graph, the ledger and the claims disagree about a task."""

from collections import Counter

from collab_tui.model.blocks import prose
from collab_tui.model.records import Panel
from collab_tui.sources.collabd.state import WorkspaceState
from collab_tui.wording.phrases import join_limited, plural_phrase


def disagreements_panel(workspace: WorkspaceState) -> Panel:
    panel = Panel(id="disagreements", view="Work", title="Disagreements", order=21)
    inbox, plan = workspace.inbox, workspace.plan
    inputs = inbox.graph, inbox.ledger, inbox.blocked
    if any(file.problem and file.value is None for file in inputs):
        return panel._replace(summary="unknown", tone="warn")
    block_reasons = inbox.block_reasons
    in_a_wave = {name for wave in plan.waves for name in wave}
    names = dict.fromkeys([*plan.nodes, *inbox.entries, *workspace.claims.held, *block_reasons])
    lines = [
        f"{name}: {fault}"
        for name in names
        for fault in _faults(workspace, name, name in block_reasons, name in in_a_wave)
    ]
    nodes = inbox.graph.value.nodes if inbox.graph.value else ()
    lines += [
        f"{name}: in the graph {count} times; the last is shown"
        for name, count in Counter(node.id for node in nodes).items()
        if count > 1
    ]
    if lines:
        summary = plural_phrase("{count:,} place", "{count:,} places", len(lines))
    elif inbox.graph.value:
        summary = "graph, ledger and claims agree"
    else:
        summary = "there is no graph to compare"
    return panel._replace(
        summary=summary, tone="warn" if lines else "good", blocks=(prose("", *lines),)
    )


def _faults(
    workspace: WorkspaceState, name: str, is_in_blocked_file: bool, is_in_a_wave: bool
) -> list[str]:
    """Return what is inconsistent about one task."""
    if name.startswith("sess:"):  # an adopted session, which only the ledger knows
        return []
    plan = workspace.plan
    node = plan.nodes.get(name)
    entry = workspace.inbox.entries.get(name)
    claim = workspace.claims.held.get(name)
    states, statements = set(), []
    if node:
        # The graph's `todo` is the ledger's `pending`.
        is_pending = node.status in ("todo", "pending")
        states.add("pending" if is_pending else node.status)
        statements.append(f"the graph says {'todo' if is_pending else node.status or 'nothing'}")
    if entry:
        states.add(entry.state)
        statements.append(f"the ledger says {entry.state or 'nothing'}")
    statement = " and ".join(statements)

    faults = []
    if node is None and workspace.inbox.graph.value:
        faults.append("not in the graph")
    if claim and states - {"running"}:
        faults.append(f"claimed, but {statement}")
    elif not claim and "running" in states:
        faults.append(f"not claimed, but {statement}")
    elif len(states) > 1:
        faults.append(statement)
    if entry is None and claim:
        faults.append("claimed, but not in the ledger")
    elif entry is None and "done" in states:
        faults.append("done, but not in the ledger")
    if claim and name in plan.waiting:
        faults.append(f"claimed while it waits for {join_limited(plan.waiting[name])}")
    if "blocked" in states and not is_in_blocked_file:
        faults.append("marked blocked, but not in blocked.json, so it can be handed out")
    if is_in_blocked_file and states - {"blocked"}:
        faults.append(f"in blocked.json, but {statement}")
    work_lines = {record.line for record in (node, entry, claim) if record and record.line}
    if len(work_lines) > 1:
        faults.append(f"on different lines: {join_limited(sorted(work_lines))}")
    dependencies = node.deps if node and node.deps else ()
    if missing := [needed for needed in dependencies if needed not in plan.nodes]:
        faults.append(f"waits for ever: {join_limited(missing)} is not in the graph")
    if name in plan.waiting and not is_in_a_wave:
        faults.append("in or behind a dependency cycle")
    return faults
