"""A node's file, and what of it may be shown. When sensitivity cannot be read, it is hidden."""

import json
import os
import re
from functools import lru_cache
from typing import Any

from collab_tui.model.records import Memory
from collab_tui.model.times import parse_time
from collab_tui.system import files

SEARCHED = 1000
READABLE = ("public", "internal")
_SENSITIVE = ("restricted", "private", "secret")
_decode = json.JSONDecoder().raw_decode
_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"\n---[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"\n(id|layer|tags|created_at|importance|writer|reviewer|session) *: *(.*)")
# The key starts its line. The same word in a tag, a value or another key says nothing.
_SENSITIVITY_KEY = re.compile(r"^[^\w\n]*sensitivity(?![\w-])", re.MULTILINE)
_SENSITIVITY = re.compile(_SENSITIVITY_KEY.pattern + r"[ \t\"']*[:：=](.*)", re.MULTILINE)
_LEGAL_ID = re.compile(r"[A-Za-z0-9_.@,\u4e00-\u9fff-]{1,128}")


@lru_cache(maxsize=4096)
def _value(text: str) -> Any:
    """The header is not YAML: each value is JSON, or else raw text."""
    try:
        value, end = _decode(text := text.strip())
        return value if end == len(text) else text
    except (ValueError, RecursionError):
        return text


def sensitivity_of(value: object) -> str:
    word = value.strip().lower() if isinstance(value, str) else ""
    return word if word in (*READABLE, *_SENSITIVE) else "unknown"


@lru_cache(maxsize=64)
def _strictest(*stated: str) -> str:
    levels = {sensitivity_of(_value(text)) for text in stated}
    return min(levels.difference(READABLE) or levels or ["internal"])


def id_flag(value: object) -> str:
    if not isinstance(value, str):
        return "its id is not text, which stops upstream from opening the store"
    if value in ("None", "null"):
        return f"its id is '{value}', left by a writer's bug"
    return "" if _LEGAL_ID.fullmatch(value) and ".." not in value else "its id is not a legal one"


def read_node(root: str, path: str) -> tuple[Memory, str, os.stat_result]:
    """A node, its body if that may be shown, and its status. Raises as `files.read` does."""
    whole = f"{root}/{path}"
    data, status = files.read(whole, follow_links=False)
    text = files.decode(data, whole)
    opening = _OPENING.match(text)
    closing = _CLOSING.search(text, opening.end() - 1) if opening else None
    header, body = (text[: closing.start()], text[closing.end() :]) if closing else ("", text)
    # Without a sound header, any line that could be its sensitivity is taken for it.
    lowered = (header or text).lower()
    stated = _SENSITIVITY.findall(lowered) if "sensitivity" in lowered else []
    sensitivity = _strictest(*stated)
    garbled = (
        (opening and not closing)
        or "\0" in text
        or (header and not stated and _SENSITIVITY_KEY.search(lowered))
    )
    body = body.strip()
    if sensitivity in READABLE and (garbled or body.startswith("<!-- mdcg-enc:")):
        sensitivity = "unknown" if garbled else "secret"
    hidden = sensitivity not in READABLE
    found = {key: _value(value) for key, value in _FIELD.findall(header)}
    name, tags, importance = found.get("id"), found.get("tags"), found.get("importance", 0.5)
    name = os.path.basename(path)[:-3] if name in (None, "") else name
    body = "" if hidden else body
    memory = Memory(
        str(name),
        str(found.get("layer") or path.partition("/")[0]),
        hidden,
        sensitivity,
        body[:200].partition("\n")[0].lstrip("# ").removeprefix("功能名："),
        tuple(map(str, tags)) if isinstance(tags, list) and not hidden else (),
        importance if type(importance) in (int, float) and 0 <= importance < 1e6 else None,
        str(found.get("writer") or ""),
        str(found.get("reviewer") or ""),
        str(found.get("session") or ""),
        parse_time(found.get("created_at")),
        id_flag(name),
        path,
        body[:SEARCHED],
    )
    return memory, body, status


def unreadable_node(path: str, name: str, flag: str) -> Memory:
    return Memory(name, path.partition("/")[0], True, "unknown", flag=flag, path=path)
