"""Reads the conversation in a transcript's lines. This is done only on demand."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from collab_tui.model.times import parse_time
from collab_tui.sources.conversations import events
from collab_tui.sources.conversations.events import Entry, Event, Note, Prompt, TurnBoundary
from collab_tui.sources.conversations.history import Segment
from collab_tui.sources.hosts.claude import subagents
from collab_tui.sources.hosts.claude.parser import INTERRUPTION_PREFIX, LOCAL_COMMAND_PREFIXES
from collab_tui.sources.hosts.decoder import Decoder
from collab_tui.sources.hosts.text import SubagentFacts, ThreadFiles

_TAG = re.compile(r"</?(?:local-command|command|bash|task|tool-use|output|status|summary)[\w-]*>")
_COMMAND_NAME = re.compile(r"<command-name>([^<]*)</command-name>")
_SUMMARY = re.compile(r"<summary>([^<]*)</summary>")
_NOTICE_PREFIXES = (*LOCAL_COMMAND_PREFIXES, "<task-notification>")
_NOTICE_SUBTYPES = ("local_command", "informational", "scheduled_task_fire")


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] | None = None
    tool_use_id: str = ""
    is_error: bool | None = False
    content: "str | list[_Block] | None" = None


class _Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[_Block] | None = None


class _Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: str | list[_Block] | None = None


class _Line(Struct, gc=False, rename="camel"):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | UnsetType | None = UNSET
    timestamp: str | None = None
    is_sidechain: bool | None = False
    is_meta: bool | None = False
    is_compact_summary: bool | None = False
    is_api_error_message: bool | None = False
    message: _Message | None = None
    attachment: _Attachment | None = None
    content: str | None = None
    tool_use_id: str | None = None


_LINES = Decoder(_Line)


def segments(thread: ThreadFiles) -> list[Segment]:
    """A thread is one file, since a fork copies its history."""
    return [Segment(thread.file, partial(_entry, is_subagent=thread.is_subagent), thread.file.size)]


def subagent_facts(path: str) -> SubagentFacts:
    return SubagentFacts(subagents.task_of(path), subagents.meta_of(path).finished)


def _entry(data: bytes, is_subagent: bool) -> Entry | None:
    line = next(_LINES.each(data), None)
    if line is None or (line.is_sidechain and not is_subagent):
        return None
    found = tuple(_events(line))
    # The results of parallel calls branch off too, but only these lines can follow a rewind.
    is_prompt = line.type == "user" and bool(found) and isinstance(found[-1], Prompt)
    is_typed = is_prompt or (line.type == "user" and bool(found) and isinstance(found[-1], Note))
    follows = None
    if (is_typed or line.attachment) and line.parent_uuid is not UNSET and not is_subagent:
        follows = line.parent_uuid or ""
    if not found:
        return Entry(id=line.uuid or "", follows=follows)
    message_id = line.message.id if line.message else None
    return Entry(
        events=found,
        at=parse_time(line.timestamp),
        id=line.uuid or "",
        follows=follows,
        group=message_id or (line.uuid if is_prompt else None) or "",
    )


def _events(line: _Line) -> Iterator[Event]:
    if line.is_meta or line.is_compact_summary:
        return
    if line.type == "assistant" and line.message:
        yield from _reply_events(line, line.message)
    elif line.type == "user" and line.message:
        yield from _user_events(line.message.content)
    elif line.type == "call-started":
        yield events.CallStarted(line.tool_use_id or "")
    elif line.attachment and line.attachment.type == "queued_command":  # typed in mid-turn
        yield _typed(_text_of(line.attachment.prompt))
    elif line.subtype == "turn_duration":
        yield TurnBoundary()
    elif line.subtype == "compact_boundary":
        yield Note("compacted")
    elif line.subtype in _NOTICE_SUBTYPES and (text := _without_tags(line.content or "")):
        yield Note("notice", text)


def _reply_events(line: _Line, message: _Message) -> Iterator[Event]:
    content = message.content
    if line.is_api_error_message:
        yield from (Note("error", _text_of(content)), TurnBoundary())
    elif message.model == "<synthetic>":  # written on resuming, to close an unfinished turn
        yield TurnBoundary()
    else:
        for block in [_Block("text", content)] if isinstance(content, str) else content or ():
            if block.type == "tool_use":
                yield events.ToolCall(block.id, block.name, block.input or {})
            elif block.type == "text" and block.text.strip():
                yield events.Reply(block.text)


def _user_events(content: str | list[_Block] | None) -> Iterator[Event]:
    blocks = content if isinstance(content, list) else []
    results = [block for block in blocks if block.type == "tool_result"]
    for block in results:
        yield events.ToolResult(block.tool_use_id, _text_of(block.content), bool(block.is_error))
    text = _text_of(content)
    if text.startswith(INTERRUPTION_PREFIX):
        yield from (Note("interrupted"), TurnBoundary())
    elif text and not results:
        if not text.startswith(LOCAL_COMMAND_PREFIXES):
            yield TurnBoundary()
        if (event := _typed(text)).text:
            yield event


def _typed(text: str) -> Prompt | Note:
    """A user line is a prompt, unless it records a command or comes from Claude Code itself."""
    if text.startswith("<task-notification>") and (summary := _SUMMARY.search(text)):
        return Note("notice", summary[1].strip())
    if text.startswith(_NOTICE_PREFIXES):
        return Note("notice", _without_tags(text))
    return Prompt(_without_tags(text) if text.startswith("<command-message>") else text)


def _without_tags(text: str) -> str:
    """A slash or shell command as it was typed, or its output as it was shown."""
    if name := _COMMAND_NAME.search(text):
        arguments = text.partition("<command-args>")[2].partition("</command-args>")[0]
        return f"{name[1]} {arguments}".strip()
    return _TAG.sub("", text.replace("<bash-input>", "! ")).strip()


def _text_of(content: str | list[_Block] | None) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(
        block.text if block.type == "text" else f"[{block.type}]"
        for block in content or ()
        if block.type in ("text", "image", "document")
    )
