"""Reads the conversation in a rollout's lines. This is done only on demand."""

import os
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec import Struct

from collab_tui.model.conversation import NoteCode
from collab_tui.model.times import parse_time
from collab_tui.sources.conversations import events
from collab_tui.sources.conversations.events import Entry, Event, Note, Reply, TurnBoundary
from collab_tui.sources.conversations.history import Segment
from collab_tui.sources.hosts.codex import scripts
from collab_tui.sources.hosts.codex.lines import CALLS, OUTPUTS
from collab_tui.sources.hosts.decoder import Count, Decoder
from collab_tui.sources.hosts.text import SubagentFacts, ThreadFiles
from collab_tui.system.files import MIB, Unreadable
from collab_tui.system.line_file import LineFile

_MAX_SEGMENTS = 100
_FAILURE = re.compile(
    r"\A(?:Script failed|aborted by user)"
    r'|^\{"chunk_id":[^{}]{0,100}"exit_code":-?[1-9]'
    r"|^(?:Process exited with code|Exit code:) -?[1-9]",
    re.MULTILINE,
)
_OUTPUT_HEADING = 300
"""How far into a call's output its status can be. Later text is the command's own."""


class _Part(Struct, gc=False):
    type: str = ""
    text: str = ""


class _Item(Struct, gc=False):
    type: str = ""
    text: str = ""
    content: list[_Part] | None = None
    delivery: str | None = None


class _Failure(Struct, gc=False):
    message: str = ""


class _Base(Struct, gc=False):
    """Where a rollout's history is. `thread_id` is the last id in that file's name."""

    thread_id: str = ""
    end_ordinal_exclusive: Count | None = None
    end_byte_offset: Count | None = None


class _Payload(Struct, gc=False):
    type: str | None = None
    item: _Item | None = None
    message: str | None = None
    error: _Failure | None = None
    content: list[_Part] | None = None
    # tool calls
    name: str | None = None
    namespace: str | None = None
    call_id: str | None = None
    arguments: str | None = None
    input: str | None = None
    action: dict[str, Any] | None = None
    output: str | list[_Part] | None = None
    # session_meta
    history_base: _Base | None = None
    subagent_history_start_ordinal: Count | None = None
    agent_path: str | None = None


class _Line(Struct, gc=False):
    type: str = ""
    timestamp: str | None = None
    ordinal: int | None = None
    payload: _Payload | None = None


_LINES, _ARGUMENTS = Decoder(_Line), Decoder(dict[str, Any])


def segments(thread: ThreadFiles) -> list[Segment]:
    """A rewind or a fork starts a new file, which names the part of an older one that it keeps."""
    found: list[Segment] = []
    file: LineFile | None = thread.file
    kept = _Base()
    while file:
        header = _header(file)
        read = partial(
            _entry,
            first=header.subagent_history_start_ordinal or 0,
            end=kept.end_ordinal_exclusive,
        )
        size = file.size if kept.end_byte_offset is None else min(file.size, kept.end_byte_offset)
        segment, file = Segment(file, read, size), None
        if header.history_base and not header.subagent_history_start_ordinal:
            kept = header.history_base
            opened = {each.file.path for each in (*found, segment)}
            if len(found) < _MAX_SEGMENTS:
                file = thread.open_earlier(partial(_is_base, kept.thread_id, opened))
            note: NoteCode = "forked" if _is_first_file(segment.file.path) else "rewound"
            segment = segment._replace(note=note if file else "no_history")
        found.append(segment)
    return found[::-1]


def subagent_facts(path: str) -> SubagentFacts:
    try:
        with LineFile(path) as file:
            return SubagentFacts((_header(file).agent_path or "").removeprefix("/root/"))
    except (FileNotFoundError, Unreadable):
        return SubagentFacts()


def _is_base(last_id: str, opened: set[str], path: str) -> bool:
    stem = path.removesuffix(".zst").removesuffix(".jsonl")
    return stem.endswith((f"-{last_id}", f"_{last_id}")) and path not in opened


def _is_first_file(path: str) -> bool:
    """Whether it is the file that its thread began with, and not one that a rewind began."""
    return "_" not in os.path.basename(path)


def _header(file: LineFile) -> _Payload:
    line = _LINES.one(file.first_line(MIB))
    return (line.payload if line and line.type == "session_meta" else None) or _Payload()


def _entry(data: bytes, first: int, end: int | None) -> Entry | None:
    """Lines before `first` replay a parent's turns, and those from `end` on were rewound."""
    line = next(_LINES.each(data), None)
    if line is None or line.payload is None:
        return None
    if line.ordinal is not None and not first <= line.ordinal < (end or line.ordinal + 1):
        return None
    found = tuple(_events(line, line.payload))
    return Entry(found, parse_time(line.timestamp)) if found else None


def _events(line: _Line, payload: _Payload) -> Iterator[Event]:
    """Prompts and replies are taken from the events, since the items repeat them among others."""
    kind, item = payload.type, payload.item
    if line.type == "compacted":
        yield Note("compacted")
    elif kind in CALLS:
        yield _call(payload)
    elif kind in OUTPUTS:
        text = _text_of(payload.output)
        failed = _FAILURE.search(text[:_OUTPUT_HEADING]) is not None
        yield events.ToolResult(payload.call_id or "", text, failed)
    elif kind == "item_completed" and item:
        yield from _item_events(item)
    elif kind == "user_message" and payload.message:
        yield events.Prompt(payload.message)
    elif kind == "agent_message" and payload.message:
        yield Reply(payload.message)
    elif kind == "agent_message" and payload.content:  # from another agent
        yield Note("notice", _text_of(payload.content))
    elif kind in ("task_started", "task_complete", "turn_aborted"):
        if kind == "turn_aborted":
            yield Note("interrupted")
        elif payload.error:
            yield Note("error", payload.error.message)
        yield TurnBoundary()


def _item_events(item: _Item) -> Iterator[Event]:
    text = _text_of(item.content) or item.text
    if item.type == "UserMessage" and text:
        yield events.Prompt(text)
    elif item.type in ("AgentMessage", "Plan") and text:
        yield Reply(text, is_question=item.type == "Plan" or item.delivery == "async")


def _call(payload: _Payload) -> events.ToolCall:
    tool = payload.name or payload.type or ""
    if payload.namespace and payload.namespace.startswith("mcp__"):
        tool = f"{payload.namespace}.{tool}"
    text = payload.arguments or payload.input or ""
    arguments = payload.action
    if payload.arguments:
        arguments = _ARGUMENTS.one(text.encode(errors="replace"))
    elif tool == "exec" and (arguments := scripts.command_arguments(text)):
        tool = "exec_command"
    return events.ToolCall(
        id=payload.call_id or "",
        tool=tool,
        arguments=text if arguments is None else arguments,
        needs_approval="require_escalated" in text or "with_escalated_permissions" in text,
    )


def _text_of(parts: str | list[_Part] | None) -> str:
    if isinstance(parts, str):
        return parts
    texts = ("[image]" if "image" in part.type else part.text for part in parts or ())
    return "\n".join(text.removesuffix("\n") for text in texts if text)
