"""A source plug-in: a folder's TODO.txt as a run, with a node for each line.

It adds the config key `todo_file`, and a key that marks the tasks done.
"""

from collab_tui.model import graph
from collab_tui.model.actions import Action
from collab_tui.model.permission import Outcome
from collab_tui.model.records import Node, Run
from collab_tui.sources.base import Part, Source, Watch
from collab_tui.sources.options import Option
from collab_tui.system import files, writing

DONE = "x "
TODO_FILE = Option("todo_file", str, default="TODO.txt")


def places(target):
    return [target.path / TODO_FILE.value_for(target)] if target.path else []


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
            Node(line, "completed" if line.startswith(DONE) else "ready") for line in lines if line
        )
        progress = graph.progress_of(nodes)
        status = graph.status_of(progress)
        run = Run(id="todo", name="TODO", status=status, progress=progress, nodes=nodes)
        yield Part("todo", (run,))

    def mark_done(self, run):
        # The file may have grown since it was read, so only the run's own tasks are marked.
        tasks = {node.id for node in run.nodes if node.state == "ready"}
        data, stat = files.read(self.path)
        lines = files.decode(data, self.path).splitlines()
        text = "".join(f"{DONE}{line}\n" if line in tasks else f"{line}\n" for line in lines)
        writing.replace(self.path, text.encode(), like=stat)
        return Outcome("done", "Marked the tasks done")


OPTIONS = (TODO_FILE,)
ACTIONS = (
    Action(
        id="todo_done",
        keys=("D",),
        label="Mark done",
        description="Mark every task of the to-do list done",
        writes=True,
        applies_to=Run,
        confirmation="Each open task gets an x in the file.",
        disabled_reason=lambda run: "no task is open" if run.status == "completed" else "",
        run=Todo.mark_done,
    ),
)
