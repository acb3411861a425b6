"""Conversation text, for every host."""

from typing import Any

from collab_tui.model.records import ConversationText

_LONGEST = 2000
DELEGATING_TOOLS = ("Agent", "Task", "wait_agent")
"""A call to one of these only waits for a subagent, whose own call is what is being done."""


def questions_in(arguments: dict[str, Any]) -> str:
    """The questions in the arguments of a tool that asks the user."""
    listed = arguments.get("questions")
    questions = listed if isinstance(listed, list) else []
    return "\n".join(str(each.get("question", "")) for each in questions if isinstance(each, dict))


def abridged(text: ConversationText) -> ConversationText:
    return ConversationText(*(it if len(it) <= _LONGEST else f"{it[:_LONGEST]}..." for it in text))
