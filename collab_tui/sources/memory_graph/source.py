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
        if changed is None or any(path.is_dir() for path in named):
            faults: list[Problem] = []
            due = self._sweep(faults)
            yield Part("/folders", tuple(faults))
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

    def _read_log(self) -> Iterator[Part]:
        try:
            if self._shards is None and files.names_in(self._root / "_index_log"):
                from collab_tui.sources.memory_graph.shards import Shards  # pydantic

                self._shards = Shards(self._root / "_index_log", self._logged)
            for name in self._shards.refresh() if self._shards else ():
                for path in list(self._paths.get(name, ())) or self._logged_file(name):
                    yield from self._read_file(path)
            yield Part("/log")
        except Unreadable as error:
            yield failed("/log", error)

    def _read_queue(self) -> Iterator[Part]:
        if self._review is None and os.path.lexists(self._root / "hippocampus/inbox.jsonl"):
            from collab_tui.sources.memory_graph.review import Review  # pydantic

            self._review = Review(self._root)
        if self._review is not None:
            fault = self._review.refresh()
            yield Part("/review", tuple(self._review.records(self._is_hidden)), fault)

    def _sweep(self, faults: list[Problem]) -> list[str]:
        """The files that differ from what was read. Links are never followed."""
        before, self._seen, self._folders = self._seen, {}, []
        todo = list(LAYERS)
        while todo:
            folder = self._root / (relative := todo.pop())
            try:
                if folder.is_symlink() or relative.count("/") > _DEPTH_LIMIT:
                    raise Unreadable(folder, "a link or nested too deeply, so it is not read")
                # The first reading takes every file, and each one's signature as it does.
                signatures = files.each_signature(folder, follow_links=False)
                found = dict(signatures) if before else dict.fromkeys(files.names_in(folder))
            except Unreadable as error:
                faults.append(problem(error))
                continue
            self._folders.append(folder)
            for name, signature in found.items():
                if name.endswith(".md"):
                    self._seen[f"{relative}/{name}"] = signature
                elif os.path.isdir(folder / name):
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
        """A node that has gone keeps its secret. The trash is not opened, so all in it count."""
        if paths := self._paths.get(name):
            return any(self._nodes[path][1] for path in paths)
        return (
            name in self._were_hidden
            or files.signature(f"{self._root}/trash/{name}.md") is not None
        )

    def detail(self, key: Key, section: str) -> Detail:
        paths = self._paths.get(key[1]) if key[0] == "memories" else None
        readable = paths and not self._is_hidden(key[1]) and self._is_a_node_path(paths[-1])
        body = read_node(self._prefix, paths[-1])[1] if paths and readable else ""
        return Detail(
            (prose("", body[:_BODY_SHOWN], "The rest is not shown." * (len(body) > _BODY_SHOWN)),)
        )
