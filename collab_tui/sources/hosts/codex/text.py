"""Reads what a session is doing and asking, in its own words. This is done only on demand."""

from typing import Any

from msgspec import Raw, Struct

from collab_tui.model.records import ConversationText
from collab_tui.sources.hosts.codex.lines import CALLS, LINES, OUTPUTS, Payload
from collab_tui.sources.hosts.decoder import Decoder
from collab_tui.sources.hosts.text import Activity, questions_in, truncated


class _Content(Struct):
    text: str = ""


_STRING, _CONTENT, _ARGUMENTS = Decoder(str), Decoder(list[_Content]), Decoder(dict[str, Any])


def _string(raw: Raw) -> str:
    return (_STRING.one(raw) if raw else "") or ""


def activity_of(lines: list[bytes]) -> Activity:
    prompt = reply = plan = ""
    calls: dict[str | None, Payload] = {}
    for line in LINES.each(b"\n".join(lines)):
        payload = line.payload or Payload()
        kind, text = payload.type, _string(payload.message)
        if item := payload.item:
            content = (_CONTENT.one(item.content) if item.content else None) or []
            kind, text = item.type, "\n".join(block.text for block in content) or _string(item.text)
        if kind in ("UserMessage", "user_message"):
            prompt, reply, plan = text, "", ""
        elif kind in ("AgentMessage", "agent_message") and text:
            reply = text
        elif kind == "Plan":
            plan = text
        elif kind in CALLS:
            calls[payload.call_id] = payload
        elif kind in OUTPUTS:
            calls.pop(payload.call_id, None)
        elif kind in ("task_started", "task_complete", "turn_aborted"):
            calls = {}
    doing, asks, tool = "", plan, ""
    if call := next(reversed(calls.values()), None):
        tool = call.name or call.type or ""
        argument = _string(call.arguments or call.input)
        arguments = _ARGUMENTS.one(argument.encode()) or {}
        asks = questions_in(arguments) or str(arguments.get("justification", ""))
        argument = str(
            arguments.get("cmd") or arguments.get("command") or ("" if asks else argument)
        )
        doing = f"{tool} {argument}".strip()
    return Activity(
        truncated(ConversationText(doing=doing, asks=asks, prompt=prompt, reply=reply)), tool
    )
