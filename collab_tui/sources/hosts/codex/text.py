"""What a session is doing and asking, in its own words. This is read only on demand."""

from typing import Any

from msgspec import Raw, Struct

from collab_tui.model.records import ConversationText
from collab_tui.sources.hosts.codex.lines import CALLS, LINES, OUTPUTS, Payload
from collab_tui.sources.hosts.decoding import Decoder
from collab_tui.sources.hosts.text import abridged, questions_in


class _Content(Struct):
    text: str = ""


_STRING, _CONTENT, _ARGUMENTS = Decoder(str), Decoder(list[_Content]), Decoder(dict[str, Any])


def _string(raw: Raw) -> str:
    return (_STRING.one(raw) if raw else "") or ""


def text_of(lines: list[bytes]) -> ConversationText:
    prompt = reply = plan = ""
    calls: dict[str | None, Payload] = {}
    for line in LINES.each(b"\n".join(lines)):
        payload = line.payload or Payload()
        kind, said = payload.type, _string(payload.message)
        if item := payload.item:
            content = (_CONTENT.one(item.content) if item.content else None) or []
            kind, said = item.type, "\n".join(each.text for each in content) or _string(item.text)
        if kind in ("UserMessage", "user_message"):
            prompt, reply, plan = said, "", ""
        elif kind in ("AgentMessage", "agent_message") and said:
            reply = said
        elif kind == "Plan":
            plan = said
        elif kind in CALLS:
            calls[payload.call_id] = payload
        elif kind in OUTPUTS:
            calls.pop(payload.call_id, None)
        elif kind in ("task_started", "task_complete", "turn_aborted"):
            calls = {}
    doing, asks = "", plan
    for call in list(calls.values())[-1:]:
        argument = _string(call.arguments or call.input)
        given = _ARGUMENTS.one(argument.encode()) or {}
        asks = questions_in(given) or str(given.get("justification", ""))
        argument = str(given.get("cmd") or given.get("command") or ("" if asks else argument))
        doing = f"{call.name} {argument}".strip()
    return abridged(ConversationText(doing=doing, asks=asks, prompt=prompt, reply=reply))
