"""Reading a memory graph: one part per node file.

The files are the authority, and only they have a node's sensitivity, so the index snapshot
is never read. The index log tells of deletions, and of where to look for new files.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from collab_tui.model.blocks import prose
from collab_tui.model.records import Detail, Key, Problem, Record
from collab_tui.sources.base import Changed, Part, Source, Watch, failed, problem
from collab_tui.sources.memory_graph import LAYERS
from collab_tui.sources.memory_graph.nodes import read_node, unreadable_node
from collab_tui.system import files
from collab_tui.system.files import Signature, Unreadable

if TYPE_CHECKING:
    from collab_tui.sources.memory_graph.review import Review
    from collab_tui.sources.memory_graph.shards import Logged, Shards

_DEPTH_LIMIT = 32
_BODY_SHOWN = 100_000


class MemorySource(Source):
    def __init__(self, root: Path) -> None:
        self._root, self._prefix = root, str(root)
        self._folders: list[Path] = []
        self._seen: dict[str, Signature | None] = {}
        self._nodes: dict[str, tuple[str, bool]] = {}
        """For each file, its node's id and whether it is hidden."""
        self._paths: dict[str, list[str]] = defaultdict(list)
        self._unreadable_since: dict[str, float] = {}
        """The folders that the last sweep could not list."""
        self._trash_problem: Problem | None = None
        self._were_hidden: set[str] = set()
        self._logged: dict[str, Logged] = {}
        self._shards: Shards | None = None
        self._review: Review | None = None

    def watched(self) -> Watch:
        return Watch(
            (self._root, self._root / "_index_log", self._root / "hippocampus", *self._folders)
        )

    def read(self, changed: Changed, now: float) -> Iterator[Part]:
        named = [path for path in changed or () if path.relative_to(self._root).parts[0] in LAYERS]
        if changed is None or any(map(self._needs_sweep, named)):
            faults: dict[str, Problem] = {}
            due = self._sweep(faults)
            self._unreadable_since = {
                folder: self._unreadable_since.get(folder, now) for folder in faults
            }
            yield Part("/folders", tuple(faults.values()))
            if faults:
                yield from self._keep_last_good(due)
                due = [path for path in due if self._out_of_reach_since(path) is None]
        else:
            due = [
                path.relative_to(self._root).as_posix() for path in named if path.suffix == ".md"
            ]
            self._seen |= {path: files.signature(self._root / path) for path in due}
        self.backlog = len(due)
        for path in due:
            self.backlog -= 1
            yield from self._read_file(path)
        yield from self._read_log()
        yield from self._read_queue()

    def _needs_sweep(self, path: Path) -> bool:
        """Whether an event's path is, was or may be a folder."""
        relative = path.relative_to(self._root).as_posix()
        try:
            return (
                files.is_folder(path) or path in self._folders or relative in self._unreadable_since
            )
        except Unreadable:
            return True  # the sweep lists the problem

    def _out_of_reach_since(self, path: str) -> float | None:
        """Since when a folder above this file has been unreadable, if one is."""
        for folder, since in self._unreadable_since.items():
            if path.startswith(f"{folder}/"):
                return since
        return None

    def _keep_last_good(self, paths: list[str]) -> Iterator[Part]:
        """Marks the nodes that are in unreadable folders, and has a later sweep read them."""
        for path in paths:
            if (since := self._out_of_reach_since(path)) is not None:
                self._seen[path] = files.UNREADABLE
                yield Part(path, None, as_of=since)

    def _read_log(self) -> Iterator[Part]:
        try:
            if self._shards is None and files.names_in(self._root / "_index_log"):
                from collab_tui.sources.memory_graph.shards import Shards  # pydantic

                self._shards = Shards(self._root / "_index_log", self._logged)
            for name in self._shards.refresh() if self._shards else ():
                for path in list(self._paths.get(name, ())) or self._logged_file(name):
                    yield from self._read_file(path)
                if not self._paths.get(name):
                    # The deletion has been carried out, so a file that appears later is wanted.
                    self._logged.pop(name, None)
            yield Part("/log", tuple(self._shards.problems) if self._shards else ())
        except Unreadable as error:
            yield failed("/log", error)

    def _read_queue(self) -> Iterator[Part]:
        if self._review is None:
            try:
                if not files.exists(self._root / "hippocampus/inbox.jsonl"):
                    yield Part("/review")
                    return
            except Unreadable as error:
                yield failed("/review", error)
                return
            from collab_tui.sources.memory_graph.review import Review  # pydantic

            self._review = Review(self._root)
        fault, self._trash_problem = self._review.refresh(), None
        yield Part("/review", tuple(self._review.records(self._is_hidden)), fault)
        yield Part("/trash", (), self._trash_problem)

    def _sweep(self, faults: dict[str, Problem]) -> list[str]:
        """The files that differ from what was read. Links are never followed."""
        before, self._seen, self._folders = self._seen, {}, []
        todo = list(LAYERS)
        while todo:
            folder = self._root / (relative := todo.pop())
            try:
                if relative not in LAYERS and not files.is_folder(folder):
                    continue
                if os.path.islink(folder) or relative.count("/") > _DEPTH_LIMIT:
                    raise Unreadable(folder, "a link or nested too deeply, so it is not read")
                # The first reading takes every file, and each one's signature as it does.
                signatures = files.each_signature(folder, follow_links=False)
                found = dict(signatures) if before else dict.fromkeys(files.names_in(folder))
            except Unreadable as error:
                faults[relative] = problem(error)
                continue
            self._folders.append(folder)
            for name, signature in found.items():
                if name.endswith(".md"):
                    self._seen[f"{relative}/{name}"] = signature
                else:
                    todo.append(f"{relative}/{name}")
        return [
            path for path in before | self._seen if before.get(path, 0) != self._seen.get(path, 0)
        ]

    def _read_file(self, path: str) -> Iterator[Part]:
        """An unreadable node is hidden, not kept as last good data: it may have become secret."""
        was, _ = self._nodes.pop(path, ("", False))
        if was:
            self._paths[was].remove(path)
        records: tuple[Record, ...]
        try:
            if path not in self._seen:
                raise FileNotFoundError
            memory, _, status = read_node(self._prefix, path)
            self._seen[path] = files.signature_of(status)
            records = (memory,)
        except FileNotFoundError:
            self._seen.pop(path, None)
            yield Part(path)
            if twins := self._paths.get(was):
                yield from self._read_file(twins[0])
            elif was:
                del self._paths[was]
                self._logged.pop(was, None)
            return
        except Unreadable as error:
            memory = unreadable_node(path, was or os.path.basename(path)[:-3], error.reason)
            records = memory, problem(error)
        self._nodes[path] = memory.id, memory.hidden
        self._paths[memory.id].append(path)
        if memory.hidden:
            self._were_hidden.add(memory.id)
        if len(twins := self._paths[memory.id]) > 1:
            records = memory._replace(flag=f"{twins[0]} has the same id"), *records[1:]
        last = self._logged.get(memory.id)
        deleted = last is not None and last.path is None and (memory.created_at or 0) <= last.at
        yield Part(path, () if deleted else records)

    def _logged_file(self, name: str) -> list[str]:
        """A logged write is looked for at once, in case its file's event has not come yet."""
        path = self._logged[name].path if name in self._logged else None
        if not path or not self._is_a_node_path(path):
            return []
        self._seen[path] = files.signature(self._root / path)
        return [path]

    def _is_a_node_path(self, path: str) -> bool:
        real = os.path.join(os.path.realpath(self._root), *path.split("/"))
        named = path.endswith(".md") and path.partition("/")[0] in LAYERS and "\0" not in path
        return named and os.path.realpath(real) == real

    def _is_hidden(self, name: str) -> bool:
        """A node that has gone keeps its secret. The trash is not opened, so all in it count.

        So does a node that may be in a folder which cannot be read.
        """
        if paths := self._paths.get(name):
            return any(self._nodes[path][1] for path in paths)
        if name in self._were_hidden or self._unreadable_since:
            return True
        try:
            return files.exists(f"{self._root}/trash/{name}.md")
        except Unreadable as error:
            # The error's own path would give away the id.
            self._trash_problem = problem(Unreadable(self._root / "trash", error.reason))
            return True

    def detail(self, key: Key, section: str) -> Detail:
        paths = self._paths.get(key[1]) if key[0] == "memories" else None
        readable = paths and not self._is_hidden(key[1]) and self._is_a_node_path(paths[-1])
        body = read_node(self._prefix, paths[-1])[1] if paths and readable else ""
        rest = "The rest is not shown." if len(body) > _BODY_SHOWN else ""
        return Detail((prose("", body[:_BODY_SHOWN], rest),))
