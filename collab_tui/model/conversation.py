"""A session's conversation. It is read on demand, a page at a time, and never stored.

A position is a number that grows along the conversation, and 0 is its beginning. A message's id is
its position. Only the source knows what a position means, so a page can be asked for only at a
position that an earlier page has named.
"""

from typing import Literal, NamedTuple

CallState = Literal["open", "done", "failed", "unanswered"]
"""A call is `unanswered` if its turn ended with no result for it."""
SubagentState = Literal["working", "done", "failed", "stopped", "unknown"]
"""A subagent is `stopped` if its last turn never finished."""
NoteCode = Literal[
    "interrupted", "error", "compacted", "rewound", "forked", "no_history", "too_long", "notice"
]

BRIEF_LENGTH = 12_000
"""The most characters that a page has of a prompt or a reply."""
FULL_LENGTH = 64_000
"""The most characters of each text of a message that is asked for in full."""


class Message(NamedTuple):
    """A prompt, a reply, a tool call with its result, or a note such as an interruption."""

    id: int
    role: Literal["user", "agent", "tool", "note"]
    text: str
    """A reply is Markdown. For a call, this is its main argument."""
    at: float | None = None
    tool: str = ""
    state: CallState | None = None
    note: NoteCode | None = None
    arguments: str = ""
    result: str = ""
    """A call has its `arguments` and `result` only if it was asked for in full."""
    omitted: int = 0
    """How many characters were cut from its texts."""


class Subagent(NamedTuple):
    """A thread below a session's own."""

    thread: str
    name: str
    state: SubagentState
    task: str = ""
    activity: str = ""
    """Its open call, or else its last reply."""
    active_at: float | None = None


class ConversationPage(NamedTuple):
    """The messages from `start` up to the position that was asked for, the oldest first."""

    messages: tuple[Message, ...] = ()
    start: int = 0
    settled: int = 0
    """For a page at the end: what comes before this position is not expected to change."""
    version: str = ""
    """It changes when the transcript is replaced, and earlier positions then mean nothing."""
    is_restarted: bool = False
    """Whether it is the last page, because the positions in the request are outdated."""
    stamp: str = ""
    """It changes whenever the transcript does."""
    matches: tuple[int, ...] = ()
    """For a search: the ids of the messages from `start` on that have the text, newest first."""
    page_starts: tuple[int, ...] = ()
    """For a search: where each of the pages that it went through begins."""
    subagents: tuple[Subagent, ...] = ()
