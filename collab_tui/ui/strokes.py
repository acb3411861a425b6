"""Turns Textual's key and paste events into the strokes that are sent to an agent."""

import string

from textual import events

from collab_tui.keys import ACTIONS, Keymap
from collab_tui.model.answering import Stroke
from collab_tui.ui.textual_compat import name_of_character

_PUNCTUATION = {name_of_character(character): character for character in string.punctuation}
_MODIFIER_KEYS = ("shift", "control", "alt", "super", "hyper", "meta", "lock")


def leave_keys(keymap: Keymap) -> tuple[str, ...]:
    """The keys that leave answer mode. There must be one even if the user has unbound it."""
    return tuple(keymap.keys["leave_answer"] or ACTIONS["leave_answer"].keys)


def stroke_of(event: events.Key | events.Paste) -> Stroke | None:
    """The stroke for an event, or None for a modifier that was pressed by itself."""
    if isinstance(event, events.Paste):
        return Stroke("paste", event.text)
    return stroke_named(event.key, event.character)


def stroke_named(key: str, character: str | None = None) -> Stroke | None:
    """The stroke for a key, by its name in Textual or in the keymap."""
    *modifiers, base = ["+"] if key == "+" else key.split("+")
    if not character and base.rpartition("_")[2] in _MODIFIER_KEYS:
        return None
    base = _PUNCTUATION.get(base, base)
    if not set(modifiers) - {"shift"}:
        text = character or (" " if base == "space" else base)
        if len(text) == 1 and text >= " " and not "\x7f" <= text <= "\x9f":
            return Stroke("text", text.upper() if modifiers and not character else text)
    return Stroke("key", "+".join([*modifiers, base]))
