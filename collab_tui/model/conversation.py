"""A session's conversation. It is read on demand, a page at a time, and never stored."""

from typing import Literal, NamedTuple


class Message(NamedTuple):
    """A prompt, a reply, a tool call with its result, or a note such as an interruption."""

    id: str
    role: Literal["user", "agent", "tool", "note"]
    text: str
    at: float | None = None


class ConversationPage(NamedTuple):
    """Some consecutive messages, the oldest first."""

    messages: tuple[Message, ...] = ()
