"""The panels of the Goal view: the goal, its work lines and the ledger."""

import re
from collections import Counter

from collab_tui.model.blocks import Cell, Tone, table, when
from collab_tui.model.records import Panel
from collab_tui.model.times import parse_time
from collab_tui.sources.collabd.criteria import criterion_cell, passes
from collab_tui.sources.collabd.formats import LedgerEntry
from collab_tui.sources.collabd.paths import last_segment
from collab_tui.sources.collabd.state import WorkspaceState
from collab_tui.wording.phrases import join_limited

_LEDGER_STATES = ("pending", "running", "done", "blocked")
_TONES: dict[str, Tone] = {
    "busy": "active",
    "running": "active",
    "gap": "warn",
    "blocked": "warn",
    "unknown": "warn",
    "done": "good",
}


def state_cell(state: str) -> Cell:
    """Return the state of a task or a work line, in its colour."""
    return Cell(state, _TONES.get(state, "plain"))


def goal_panel(workspace: WorkspaceState) -> Panel:
    panel = Panel(id="goal", view="Goal", title="Goal", order=10)
    goal = workspace.inbox.goal.value
    if goal is None or not goal.title.strip():
        summary = "unknown" if workspace.inbox.goal.problem else "none is declared"
        return panel._replace(summary=summary, tone="muted")
    criteria, is_open = goal.criteria, workspace.is_goal_open
    state = {True: "open", False: "complete", None: "unknown"}[is_open]
    passed = sum(map(passes, criteria.values()))
    score = f"{passed} of {len(criteria)} criteria pass" if criteria else "criteria undeclared"
    block = table("", (), [(name, criterion_cell(value)) for name, value in criteria.items()])
    return panel._replace(
        title=goal.title,
        summary=f"{state} · {score}",
        tone="good" if is_open is False else "plain",
        blocks=(block,),
    )


def lines_panel(workspace: WorkspaceState) -> Panel:
    """Return the work lines, which are the parallel streams that a goal's tasks are put in."""
    inbox = workspace.inbox
    declared_lines = inbox.goal.value.lines if inbox.goal.value else ()
    tasks_by_line: dict[str, dict[str, LedgerEntry]] = {line: {} for line in declared_lines}
    for name, entry in inbox.entries.items():
        if entry.line:
            tasks_by_line.setdefault(entry.line, {})[name] = entry
    staffed = _staffed_lines(workspace)
    rows: list[tuple[Cell | str, ...]] = []
    state_counts: Counter[str] = Counter()
    for line, tasks in tasks_by_line.items():
        unfinished = [name for name, entry in tasks.items() if entry.state != "done"]
        if line in staffed:
            state = staffed[line]
        elif not unfinished:
            state = "idle"
        else:
            state = "unknown" if workspace.host.problem else "gap"
        state_counts[state] += 1
        title = workspace.paths.config.lines.get(line, line)
        progress = f"{len(tasks) - len(unfinished)}/{len(tasks)}"
        rows.append((title, state_cell(state), progress, join_limited(unfinished, 8)))
    summary = ", ".join(f"{count} {state}" for state, count in state_counts.items())
    if inbox.ledger.problem and inbox.ledger.value is None:
        summary, rows = "unknown", []
    elif not summary:
        summary = "unknown" if inbox.goal.problem else "none"
    block = table("", ("line", "state", "done", "open"), rows)
    return Panel(
        id="lines", view="Goal", title="Work lines", summary=summary, blocks=(block,), order=11
    )


def _staffed_lines(workspace: WorkspaceState) -> dict[str, str]:
    """Return `busy` or `unknown` for each line on which a session may be working.

    A session works on the line that its folder is named after, and on the line of the task that
    its title names.
    """
    if workspace.host.problem:
        return {}
    entries = workspace.inbox.entries
    longest_first = sorted(entries, key=len, reverse=True)
    states: dict[str, str] = {}
    for row in workspace.host.working:
        session = workspace.current_sessions.get(row.id)
        if session is None or session.state == "idle":
            continue
        task_lines = (entries[name].line for name in longest_first if _has_word(row.title, name))
        for line in (last_segment(row.cwd), next(task_lines, "")):
            if session.state == "unknown":
                states.setdefault(line, "unknown")
            else:
                states[line] = "busy"
    return states


def _has_word(text: str, word: str) -> bool:
    # The first test only saves compiling a pattern for every task.
    return word in text and bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.ASCII))


def ledger_panel(workspace: WorkspaceState) -> Panel:
    file = workspace.inbox.ledger
    entries = file.value.root if file.value else None
    return ledger_panel_from(entries, "unknown" if file.problem else "there is no tasks.json")


def ledger_panel_from(entries: dict[str, LedgerEntry] | None, summary_if_none: str) -> Panel:
    panel = Panel(id="ledger", view="Goal", title="Ledger", order=12)
    if entries is None:
        return panel._replace(summary=summary_if_none, tone="muted")
    counts = Counter(
        entry.state if entry.state in _LEDGER_STATES else "other" for entry in entries.values()
    )
    shown = (*_LEDGER_STATES, "other") if "other" in counts else _LEDGER_STATES
    summary = " · ".join(f"{counts[state]} {state}" for state in shown)
    names = sorted(entries, key=lambda name: (entries[name].state == "done", entries[name].line))
    rows = [_ledger_row(name, entries[name]) for name in names]
    block = table("", ("id", "state", "line", "changed", "note"), rows)
    return panel._replace(summary=summary, blocks=(block,))


def _ledger_row(name: str, entry: LedgerEntry) -> tuple[Cell | str, ...]:
    changed = when(parse_time(entry.t), "muted") or ""
    note = entry.block_reason or entry.artifact or entry.by
    return name, state_cell(entry.state), entry.line, changed, note
