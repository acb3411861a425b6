"""Reads what a session is doing and asking, in its own words. This is done only on demand."""

from typing import Any

from collab_tui.model.records import ConversationText
from collab_tui.sources.hosts.claude.lines import LINES, STRING, Block
from collab_tui.sources.hosts.claude.parser import INTERRUPTION_PREFIX, LOCAL_COMMAND_PREFIXES
from collab_tui.sources.hosts.decoder import Decoder
from collab_tui.sources.hosts.text import Activity, questions_in, truncated

_MAIN_ARGUMENTS = ("command", "file_path", "pattern", "url", "query", "description", "prompt")
_INPUT = Decoder(dict[str, Any])


def activity_of(lines: list[bytes]) -> Activity:
    prompt = reply = ""
    calls: dict[str, Block] = {}
    for line in LINES.each(b"\n".join(lines)):
        content = line.message.content if line.message else None
        if not content or line.is_meta or line.is_compact_summary:
            continue
        blocks = content if isinstance(content, list) else []
        text = "\n".join(STRING.one(block.text) or "" for block in blocks if block.type == "text")
        text = content if isinstance(content, str) else text
        calls |= {block.id: block for block in blocks if block.type == "tool_use"}
        for block in blocks:
            calls.pop(block.tool_use_id, None)
        if text and line.type == "assistant":
            reply = text
        elif text.startswith(INTERRUPTION_PREFIX):
            calls = {}
        elif text and not text.startswith(LOCAL_COMMAND_PREFIXES):
            prompt, reply, calls = text, "", {}
    doing = asks = tool = ""
    if call := next(iter(calls.values()), None):
        tool = call.name
        arguments = _INPUT.one(call.input) or {}
        argument = next((arguments[name] for name in _MAIN_ARGUMENTS if name in arguments), "")
        doing = f"{call.name} {argument}".strip()
        asks = questions_in(arguments) or str(arguments.get("plan", ""))
    return Activity(
        truncated(ConversationText(doing=doing, asks=asks, prompt=prompt, reply=reply)), tool
    )
