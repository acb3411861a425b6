"""Reads a session's conversation from its host's transcript. This is done only on demand."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from collab_tui.model.conversation import ConversationPage
from collab_tui.model.permission import Refused
from collab_tui.model.records import ConversationText
from collab_tui.model.times import parse_time
from collab_tui.snapshot.conversation_requests import ConversationRequest
from collab_tui.sources.collabd import transcripts
from collab_tui.sources.conversations import events, pages
from collab_tui.sources.conversations.events import Entry, Event
from collab_tui.sources.conversations.history import Segment
from collab_tui.sources.conversations.last_turn import last_turn
from collab_tui.sources.parsing import CamelModel, Loose, each_line
from collab_tui.system import files
from collab_tui.system.line_file import LineFile

_HOST_TEXT_PREFIX = "<system-reminder"
"""The host adds context for the model in parts that begin like this."""
_FAILED_STATUSES = ("failed", "error", "incomplete")


class _Line(CamelModel):
    type: Loose[str] = ""
    role: Loose[str] = ""
    name: Loose[str] = ""
    call_id: Loose[str] = ""
    status: Loose[str] = ""
    timestamp: Any = None
    content: Any = None
    arguments: Any = None
    output: Any = None


class Conversations:
    """Answers requests about the conversations of one host."""

    def __init__(self, host: Path) -> None:
        self.host = host
        self._paths: dict[str, str] = {}

    def read_page(self, request: ConversationRequest) -> ConversationPage:
        """Raises Refused or Unreadable."""
        if request.wants == "subagents":
            return ConversationPage()
        if request.thread:
            raise Refused("the session has no such subagent")
        path = self._path_of(request.session_id)
        return pages.answer(path, _segments, request)

    def text_of(self, session_id: str) -> ConversationText | None:
        """What a session is doing now, or None if its transcript cannot be read."""
        try:
            turn = last_turn(self._path_of(session_id), _segments)
        except (Refused, FileNotFoundError, files.Unreadable):
            return None
        call = next(iter(turn.open_calls), None)
        return ConversationText(
            doing=call.doing if call else "",
            asks=call.asks if call else "",
            prompt=turn.prompt,
            reply=turn.reply,
        )

    def _path_of(self, session_id: str) -> str:
        """An open page asks every second, which is too often to list all of the transcripts."""
        session_id = session_id.lower()
        if session_id not in self._paths or not files.exists(self._paths[session_id]):
            self._paths = transcripts.find_all(self.host)
        if session_id not in self._paths:
            raise Refused("its host has no transcript of it")
        return self._paths[session_id]


def _segments(file: LineFile, _: pages.Opener) -> list[Segment]:
    return [Segment(file, _entry, file.size)]


def _entry(data: bytes) -> Entry | None:
    line = next(iter(each_line(_Line, [data])), None)
    if line is None:
        return None
    return Entry(tuple(_events(line)), parse_time(line.timestamp, per_second=1000))


def _events(line: _Line) -> Iterator[Event]:
    if line.type == "function_call":
        yield events.ToolCall(line.call_id, line.name or "a tool", _arguments(line.arguments))
    elif line.type == "function_call_result":
        failed = line.status in _FAILED_STATUSES
        yield events.ToolResult(line.call_id, "\n".join(_texts(line.output)), failed)
    elif line.type == "message":
        parts = (part for part in _texts(line.content) if not _is_only_context(part))
        if not (text := "\n".join(parts).strip()):
            return
        if line.role == "user":
            yield from (events.TurnBoundary(), events.Prompt(text))
        elif line.role == "assistant":
            yield events.Reply(text)


def _is_only_context(text: str) -> bool:
    return text.startswith(_HOST_TEXT_PREFIX) and text.rstrip().endswith("</system-reminder>")


def _arguments(given: Any) -> dict[str, Any] | str:
    """They are an object, or else text that usually holds one."""
    if not isinstance(given, str):
        return given if isinstance(given, dict) else {}
    try:
        decoded = json.loads(given)
    except (ValueError, RecursionError):
        return given
    return decoded if isinstance(decoded, dict) else given


def _texts(content: Any) -> Iterator[str]:
    """Content is text, a part that has `text`, or a list of such parts."""
    for part in content if isinstance(content, list) else [content]:
        text = part.get("text") if isinstance(part, dict) else part
        if isinstance(text, str):
            yield text
