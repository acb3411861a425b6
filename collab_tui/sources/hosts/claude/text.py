"""What a session is doing and asking, in its own words. This is read only on demand."""

from typing import Any

from collab_tui.model.records import ConversationText
from collab_tui.sources.hosts.claude.lines import LINES, STRING, Block
from collab_tui.sources.hosts.claude.parser import INTERRUPTION, NO_PROMPT
from collab_tui.sources.hosts.decoding import Decoder
from collab_tui.sources.hosts.text import abridged, questions_in

_ARGUMENTS = ("command", "file_path", "pattern", "url", "query", "description", "prompt")
_INPUT = Decoder(dict[str, Any])


def text_of(lines: list[bytes]) -> ConversationText:
    prompt = reply = ""
    calls: dict[str, Block] = {}
    for line in LINES.each(b"\n".join(lines)):
        content = line.message.content if line.message else None
        if not content or line.is_meta or line.is_compact_summary:
            continue
        blocks = content if isinstance(content, list) else []
        said = "\n".join(STRING.one(it.text) or "" for it in blocks if it.type == "text")
        said = content if isinstance(content, str) else said
        calls |= {it.id: it for it in blocks if it.type == "tool_use"}
        for block in blocks:
            calls.pop(block.tool_use_id, None)
        if said and line.type == "assistant":
            reply = said
        elif said.startswith(INTERRUPTION):
            calls = {}
        elif said and not said.startswith(NO_PROMPT):
            prompt, reply, calls = said, "", {}
    doing = asks = ""
    for call in list(calls.values())[:1]:
        given = _INPUT.one(call.input) or {}
        argument = next((given[name] for name in _ARGUMENTS if name in given), "")
        doing = f"{call.name} {argument}".strip()
        asks = questions_in(given) or str(given.get("plan", ""))
    return abridged(ConversationText(doing=doing, asks=asks, prompt=prompt, reply=reply))
