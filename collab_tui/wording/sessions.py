"""A session's state, and what it is doing or asking, in words."""

import re

from collab_tui.model.records import FOLDER_MARK, LONGEST_TEXT, ConversationText, Session
from collab_tui.model.text import one_line, with_controls_shown
from collab_tui.model.times import local
from collab_tui.wording.phrases import phrase, plural_phrase

_STATES = {
    "waiting": "waiting for a human",
    "busy": "working",
    "idle": "idle",
    "ended": "ended",
    "unknown": "state unknown",
}
_REASONS = {
    ("waiting", "permission"): "waiting for permission",
    ("waiting", "question"): "waiting for an answer",
    ("waiting", "plan"): "waiting for its plan's approval",
    ("waiting", "dialog"): "waiting at a dialog",
    ("waiting", "error"): "stopped on an error",
    ("waiting", "limit"): "stopped on a usage limit",
    ("waiting", "suspended"): "suspended in mid-turn",
    ("busy", "retrying"): "retrying a request",
    ("busy", "compacting"): "compacting its context",
    ("busy", "subagents"): "subagents at work",
    ("busy", "stuck"): "silent for over 15 minutes",
    ("idle", "done"): "finished its turn",
    ("idle", "fresh"): "not yet prompted",
    ("idle", "interrupted"): "interrupted",
    ("idle", "asleep"): "asleep until its timer",
    ("ended", "exited"): "exited",
    ("ended", "died"): "died in mid-turn",
    ("ended", "error"): "ended on an error",
}
_LONGEST_ACTIVITY = 400
_MARKDOWN_MARKS = re.compile(r"^(#+ |```.*\n?)|\*\*|`", re.MULTILINE)


def state_words(session: Session) -> str:
    """The state and its reason, such as `waiting for permission`."""
    return _REASONS.get((session.state, session.reason)) or _STATES[session.state]


def has_telling_text(session: Session) -> bool:
    """Whether its conversation text would say more, in a row, than its state does."""
    if session.state == "busy":
        return session.reason not in ("retrying", "compacting", "stuck")
    if session.state == "waiting":
        return session.reason in ("permission", "question", "plan", "")
    return session.state == "idle" and session.reason in ("done", "")


def activity_words(session: Session, now: float) -> str:
    """One line on a session: from its `text` if that tells more, and otherwise its state."""
    if session.text and has_telling_text(session) and (words := _from_text(session, session.text)):
        return words
    if session.reason == "limit" and session.resets_at:
        form = "%H:%M" if abs(session.resets_at - now) < 20 * 3600 else "%a %H:%M"
        return phrase("usage limit, resets at {time}", time=local(session.resets_at, form))
    if session.state == "unknown" and session.evidence:
        return session.evidence
    return state_words(session)


def _from_text(session: Session, text: ConversationText) -> str:
    if session.state == "idle":
        reply = one_line(without_markdown(text.reply[:_LONGEST_ACTIVITY]))
        return phrase('"{reply}"', reply=reply) if reply else ""
    if session.reason == "plan":
        plan = one_line(text.asks[:_LONGEST_ACTIVITY]).lstrip("# ")
        return phrase("Approve the plan? {plan}", plan=plan) if plan else ""
    tool, argument = tool_call(text)
    argument = _first_line(_relative_to(session.folder, argument), is_cut(text))
    if session.state == "busy":
        return f"{tool} {argument}".strip()
    if session.reason == "permission" and tool:
        return phrase(
            "Allow {tool}? {what}", tool=tool, what=argument or _first_line(text.asks, is_cut(text))
        )
    return one_line(text.asks[:_LONGEST_ACTIVITY])


def without_markdown(reply: str) -> str:
    """A reply without its commonest Markdown marks, for where it is shown as plain text."""
    return _MARKDOWN_MARKS.sub("", reply)


def tool_call(text: ConversationText) -> tuple[str, str]:
    """The tool that a session is calling, and its argument."""
    tool, _, argument = with_controls_shown(text.doing).partition(" ")
    return tool, argument


def is_cut(text: ConversationText) -> bool:
    """Whether the call or the question goes on, so that its lines cannot be counted."""
    return max(len(text.doing), len(text.asks)) > LONGEST_TEXT


def _relative_to(folder: str, argument: str) -> str:
    """An argument without the session's own folder. A script there must not pass for a program."""
    if not folder:
        return argument
    argument = argument.removesuffix(f"{FOLDER_MARK}{folder}")
    if not argument.startswith(f"{folder}/"):
        return argument
    rest = argument.removeprefix(f"{folder}/")
    return rest if re.match(r"[\w.-]+/", rest) else f"./{rest}"


def _first_line(text: str, has_more: bool) -> str:
    """The first line, and how many follow it, so that it cannot be taken for the whole."""
    first, *rest = text.strip().splitlines() or [""]
    if not rest:
        return one_line(first)
    if has_more:
        return phrase("{first} (+ many lines)", first=one_line(first))
    singular, plural = "{first} (+{count} line)", "{first} (+{count:,} lines)"
    return plural_phrase(singular, plural, len(rest), first=one_line(first))
