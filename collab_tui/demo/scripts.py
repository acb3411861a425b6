"""The steps that the demo's agents take, and the role that each of them plays."""

from typing import Any, Literal, NamedTuple


class Prompt(NamedTuple):
    text: str


class Remark(NamedTuple):
    """Something that the agent says in the middle of a turn."""

    text: str


class Reply(NamedTuple):
    """What the agent says to end its turn."""

    text: str


class Call(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    result: str = "ok"
    asks: Literal["", "permission", "question"] = ""
    """What it must ask the user before it goes on."""


class Delegation(NamedTuple):
    """A subagent's whole piece of work."""

    kind: str
    brief: str
    calls: tuple[Call, ...]
    answer: str


class UsageLimit(NamedTuple):
    resets_in: float


Step = Prompt | Remark | Reply | Call | Delegation | UsageLimit


class Role(NamedTuple):
    """One agent. The demo writes its `past` when it starts, and its process plays `future`."""

    name: str
    project: str
    past: tuple[Step, ...]
    ago: float
    """Seconds since its last step. If `future` begins with a call, that call is open by then."""
    future: tuple[Step, ...] = ()
    model: str = "claude-sonnet-4-5"
    tasks: tuple[tuple[str, str], ...] = ()
    """The subject and status of each task on its list. Each waits for the one before."""
    has_died: bool = False

    @property
    def open_call(self) -> Call | None:
        first = self.future[0] if self.future else None
        return first if isinstance(first, Call) else None


def read(path: str, content: str = "(the file's text)") -> Call:
    return Call("Read", {"file_path": path}, content)


def edit(path: str, old: str, new: str) -> Call:
    arguments = {"file_path": path, "old_string": old, "new_string": new}
    return Call("Edit", arguments, f"{path} has been updated.")


def search(pattern: str, found: str) -> Call:
    return Call("Grep", {"pattern": pattern}, found)


def shell(command: str, output: str, needs_permission: bool = False) -> Call:
    return Call("Bash", {"command": command}, output, "permission" if needs_permission else "")


def question(text: str, **options: str) -> Call:
    """Each keyword is an option's label, and its value describes the option."""
    listed = [{"label": label, "description": about} for label, about in options.items()]
    questions = [{"question": text, "options": listed}]
    return Call("AskUserQuestion", {"questions": questions}, asks="question")
