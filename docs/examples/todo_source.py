"""A source plug-in: a folder's TODO.txt as a run, with a node for each line."""

from collab_tui.model import graph
from collab_tui.model.records import Node, Run
from collab_tui.sources.base import Part, Source, Watch
from collab_tui.system import files


def places(target):
    return [target.path / "TODO.txt"] if target.path else []


def recognise(target):
    return next(filter(files.exists, places(target)), None)


def open(target, location):
    return Todo(location)


class Todo(Source):
    def __init__(self, path):
        self.path = path

    def watched(self):
        return Watch((self.path,))

    def read(self, changed, now):
        lines = files.decode(files.read(self.path)[0], self.path).splitlines()
        nodes = tuple(
            Node(line, "completed" if line.startswith("x ") else "ready") for line in lines
        )
        progress = graph.progress_of(nodes)
        yield Part("todo", (Run("todo", "TODO", graph.status_of(progress), progress, nodes),))
