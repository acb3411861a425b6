"""What all hosts share for reading conversation text."""

from typing import Any, NamedTuple

from collab_tui.model.records import ConversationText

_MAX_CHARS = 2000
DELEGATING_TOOLS = ("Agent", "Task", "wait_agent")
"""A call to one of these only waits for a subagent, whose own call is what is being done."""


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
