"""What all hosts share for reading conversation text."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from collab_tui.model.records import ConversationText

if TYPE_CHECKING:
    from collab_tui.system.line_file import LineFile

_MAX_CHARS = 2000
DELEGATING_TOOLS = ("Agent", "Task", "wait_agent")
"""A call to one of these only waits for a subagent, whose own call is what is being done."""


class ThreadFiles(NamedTuple):
    """What a host's `messages.segments` is given, to find the lines of a thread's conversation."""

    file: "LineFile"
    is_subagent: bool
    open_earlier: "Callable[[Callable[[str], bool]], LineFile | None]"
    """Opens the transcript whose path passes a test, if there is one that may be shown."""


class SubagentFacts(NamedTuple):
    """What a host's `messages.subagent_facts` knows besides the subagent's lines."""

    task: str = ""
    is_finished: bool = False


class Activity(NamedTuple):
    """A thread's conversation text, and the name of the tool that it is calling, if any."""

    text: ConversationText
    tool: str


def questions_in(arguments: dict[str, Any]) -> str:
    """Return the questions in the arguments of a tool that asks the user, one to a line."""
    listed = arguments.get("questions")
    questions = listed if isinstance(listed, list) else []
    return "\n".join(
        str(question.get("question", "")) for question in questions if isinstance(question, dict)
    )


def truncated(text: ConversationText) -> ConversationText:
    return ConversationText(
        *(field if len(field) <= _MAX_CHARS else f"{field[:_MAX_CHARS]}..." for field in text)
    )
