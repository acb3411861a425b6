"""Workflows as runs: a node for each agent, in waves by phase."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from collab_tui.model import graph
from collab_tui.model.records import MOST_NODES, Node, Problem, Run
from collab_tui.sources.base import problem
from collab_tui.sources.hosts.claude.states import summary_of
from collab_tui.sources.hosts.decoding import Decoder
from collab_tui.sources.hosts.threads import Conversation
from collab_tui.system import files
from collab_tui.system.tail import last_lines

_MOST_EDGES_A_NODE = 20
_ENDS = {"completed": "completed", "failed": "failed", "error": "failed"}


class _Event(Struct, rename="camel"):
    type: str = ""
    key: str = ""
    agent_id: str = ""
    label: str = ""
    phase: str = ""


class _Result(Struct, rename="camel"):
    workflow_name: str = ""
    status: str = ""


_EVENTS, _RESULT = Decoder(_Event), Decoder(_Result)


def folders_of(conversation: Conversation) -> list[Path]:
    """Each `<session>/subagents/workflows/<run>` that has an agent."""
    folders = {os.path.dirname(part.path) for part in conversation.parts}
    return [
        Path(it) for it in sorted(folders) if os.path.basename(os.path.dirname(it)) == "workflows"
    ]


def runs(conversation: Conversation, opened_at: float | None) -> Iterator[Run | Problem]:
    """`opened_at` is when its live process began, if it has one."""
    main = summary_of(conversation)
    for folder in folders_of(conversation):
        name = main.workflow_names.get(folder.name, "") if main else ""
        try:
            yield _run(conversation.id, folder, name, opened_at)
        except files.Unreadable as error:
            yield problem(error)


def _run(session: str, folder: Path, name: str, opened_at: float | None) -> Run:
    journal, ending = folder / "journal.jsonl", folder.parents[2] / f"workflows/{folder.name}.json"
    try:
        result = _RESULT.file(files.read(ending)[0], ending)
    except FileNotFoundError:
        result = None
    written_at = files.mtime(ending if result else journal)
    is_driven = opened_at is not None and (written_at or 0) >= opened_at
    status = "running" if is_driven else "paused"
    if result:
        status = _ENDS.get(result.status, "cancelled")
    nodes = _nodes(b"\n".join(last_lines(journal, 16 * files.MIB)), is_over=result is not None)
    return Run(
        id=f"workflows/{folder.name}",
        name=(result and result.workflow_name) or name or f"workflow {folder.name}",
        status=status,
        progress=graph.progress_of(nodes),
        nodes=nodes,
        session=session,
        created_at=written_at,
        updated_at=written_at,
        raises_no_alert=True,
    )


def _nodes(journal: bytes, is_over: bool) -> tuple[Node, ...]:
    events = list(_EVENTS.each(journal))
    finished = {it.agent_id or it.key for it in events if it.type == "result"}
    phases: dict[str, dict[str, _Event]] = {}
    for event in [it for it in events if it.type == "started"][:MOST_NODES]:
        phases.setdefault(event.phase, {})[event.agent_id] = event
    nodes: list[Node] = []
    earlier: tuple[str, ...] = ()
    for phase, started in phases.items():
        for agent, event in started.items():
            unfinished = "cancelled" if is_over else "running"
            state = "completed" if {agent, event.key} & finished else unfinished
            nodes.append(
                Node(id=agent, state=state, depends_on=earlier, label=event.label, route=phase)
            )
        earlier = tuple(started)[:_MOST_EDGES_A_NODE]
    return tuple(nodes)
