"""Task lists as runs, and their owners as claims.

Neither raises an alert: when they are stranded, the cause is a session, which has its own.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from collab_tui.model import graph
from collab_tui.model.blocks import fields
from collab_tui.model.records import (
    Claim,
    ConversationText,
    Detail,
    Node,
    Record,
    ReleasePolicy,
    ReportedVerdict,
    Run,
)
from collab_tui.sources.base import Changed
from collab_tui.sources.caching import CachedFile
from collab_tui.sources.hosts.decoding import Decoder
from collab_tui.system import files

_TERMS = ReleasePolicy(
    refusal="Claude Code's tasks are read-only here, since no safe outside write is known"
)
_STATES = {"completed": "completed", "in_progress": "running"}


class _Task(Struct, rename="camel"):
    id: str | int = ""
    subject: str = ""
    description: str = ""
    status: str = "pending"
    owner: str = ""
    blocks: tuple[str | int, ...] = ()
    blocked_by: tuple[str | int, ...] = ()
    metadata: dict[str, Any] = {}


_TASK = Decoder(_Task)


class TaskLists:
    """A list is read when its conversation is first described, and followed from then on."""

    def __init__(self, home: Path) -> None:
        self.folder = home / "tasks"
        self.names: set[str] = set()
        self._lists: dict[str, dict[str, CachedFile[_Task]]] = {}

    def refresh(self, changed: Changed) -> set[str]:
        """Returns the names of the lists that have changed. Raises Unreadable."""
        before = self.names
        if changed is None or any(path.parent == self.folder for path in changed):
            self.names = set(files.names_in(self.folder))
        self._lists = {name: known for name, known in self._lists.items() if name in self.names}
        named = {path.parent.name for path in changed or () if path.parent.parent == self.folder}
        due = list(self._lists) if changed is None else named & self._lists.keys()
        return (before ^ self.names) | {name for name in due if self._read(name, changed)}

    def _read(self, name: str, changed: Changed) -> bool:
        """Whether anything is different."""
        folder, known = self.folder / name, self._lists.get(name, {})
        stems = files.signatures_in(folder, ".json") if files.is_folder(folder) else {}
        found = self._lists[name] = {
            stem: known.get(stem) or CachedFile(folder / f"{stem}.json", _TASK.file, files.MIB)
            for stem in sorted(stems, key=lambda stem: (len(stem), stem))
        }
        refreshed = [task.refresh(changed) for task in found.values()]
        return any(refreshed) or found.keys() != known.keys()

    def _tasks(self, name: str) -> dict[str, tuple[_Task, float | None]]:
        return {
            str(kept.value.id) or stem: (kept.value, kept.modified_at)
            for stem, kept in self._lists.get(name, {}).items()
            if kept.value and not kept.value.metadata.get("_internal")
        }

    def records(
        self, name: str, like: Run, verdict_of: Callable[[str], ReportedVerdict]
    ) -> Iterator[Record]:
        """`like` gives the run its name and session, and the status if a task is in progress."""
        if name not in self._lists:
            self._read(name, None)
        yield from filter(None, (kept.problem for kept in self._lists[name].values()))
        tasks = self._tasks(name)
        nodes = _nodes(name, {key: task for key, (task, _) in tasks.items()})
        if not nodes:
            return
        progress, after = graph.progress_of(nodes), graph.dependents(nodes)
        moments = [at for _, at in tasks.values() if at]
        yield like._replace(
            id=f"tasks/{name}",
            status=like.status if progress.running else graph.status_of(progress),
            progress=progress,
            nodes=nodes,
            created_at=min(moments, default=None),
            updated_at=max(moments, default=None),
            raises_no_alert=True,
        )
        for node in filter(lambda node: node.claim, nodes):
            task, written_at = tasks[node.id]
            yield Claim(
                id=node.claim,
                holder=task.owner,
                written_at=written_at,
                role="node",
                subject=node.label,
                holds_up=len(graph.descendants(after, [node.id])),
                terms=_TERMS,
                basis=verdict_of(task.owner),
                raises_no_alert=True,
            )

    def detail(self, run_id: str, section: str) -> Detail:
        found = self._tasks(run_id.removeprefix("tasks/")).get(section.removeprefix("node:"))
        if found is None:
            return Detail()
        task, _ = found
        text = ConversationText(prompt=task.description)
        return Detail((fields("", ("owner", task.owner)),), text=text)


def _nodes(list_name: str, tasks: dict[str, _Task]) -> tuple[Node, ...]:
    needs = {key: dict.fromkeys(map(str, task.blocked_by)) for key, task in tasks.items()}
    for key, task in tasks.items():
        for blocked in filter(needs.__contains__, map(str, task.blocks)):
            needs[blocked][key] = None
    nodes = []
    for key, task in tasks.items():
        unmet = [each for each in needs[key] if each in tasks and tasks[each].status != "completed"]
        state = _STATES.get(task.status) or ("waiting" if unmet else "ready")
        nodes.append(
            Node(
                id=key,
                state=state,
                depends_on=tuple(needs[key]),
                label=f"{key} {task.subject}",
                route=task.owner and f"owner:{task.owner}",
                note=f"waits for {', '.join(unmet)}" if state == "waiting" else "",
                claim=f"{list_name}/{key}" if task.owner and state != "completed" else "",
            )
        )
    return tuple(nodes)
