"""Keys as people write them in the config, and what a terminal sends when they are pressed."""

import re

_ALIASES = {"esc": "escape", "return": "enter", "pgup": "pageup", "pgdn": "pagedown"}
_ESCAPE_SEQUENCE_KEY = r"f\d\d?|up|down|left|right|home|end|page(up|down)|delete|insert"
_KEY = re.compile(
    rf"(?P<modifiers>((ctrl|shift|alt)\+)*)(?P<base>\S|{_ESCAPE_SEQUENCE_KEY}|enter|escape|tab|space|backspace)"
)
_SAME_BYTE = {
    "ctrl+h": "backspace",
    "ctrl+i": "tab",
    "ctrl+m": "enter",
    "ctrl+[": "escape",
    "ctrl+space": "ctrl+@",
    "ctrl+/": "ctrl+_",
    "ctrl+-": "ctrl+_",
    "alt+b": "ctrl+left",
    "alt+f": "ctrl+right",
}
"""Most terminals send the same bytes for both keys of each pair."""
_WORKS_EVERYWHERE = re.compile(
    rf"[^+]+|\+|.*\+({_ESCAPE_SEQUENCE_KEY})|ctrl\+[a-z@\\\]^_]|alt\+[a-z0-9]|alt\+shift\+[a-z]|shift\+tab"
)


def parse_key(text: str) -> str | None:
    """A key from the config in its standard spelling, or None if it is no key."""
    key = text if len(text) == 1 else _ALIASES.get(text.lower(), text.lower())
    return key if _KEY.fullmatch(key) else None


def split_key(key: str) -> tuple[list[str], str]:
    """A key's modifiers in alphabetical order, and the key that they modify."""
    match = _KEY.fullmatch(key)
    if match is None:
        return [], key
    return sorted(set(match["modifiers"].split("+")[:-1])), match["base"]


def keys_sent_for(key: str) -> tuple[str, ...]:
    """The keys that may arrive when this one is pressed. There are none if it never arrives."""
    modifiers, base = split_key(key)
    if modifiers == ["shift"] and len(base) == 1:
        return (base.upper(),) if base.isalpha() else ()
    key = "+".join([*modifiers, base])
    return (key, _SAME_BYTE[key]) if key in _SAME_BYTE else (key,)


def why_unreliable(key: str) -> str:
    """Why pressing a key may do nothing, or an empty string if it works in every terminal."""
    sent = keys_sent_for(key)
    if not sent:
        return "is ignored: write the character that it types instead"
    if any(map(_WORKS_EVERYWHERE.fullmatch, sent)):
        return ""
    return "works only in a terminal that has the kitty keyboard protocol"
