"""Turns the name of a key into the arguments with which tmux's `send-keys` sends it.

The result has only tmux's own key names and hexadecimal numbers, whatever the name was.
"""

from collab_tui.key_names import split_key

_ESCAPE = b"\x1b"
_BYTES = {"enter": b"\r", "tab": b"\t", "escape": _ESCAPE, "backspace": b"\x7f", "space": b" "}
_NAMES = {
    **{name: name.title() for name in ("up", "down", "left", "right", "home", "end")},
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
    "pageup": "PPage",
    "pagedown": "NPage",
    "insert": "IC",
    "delete": "DC",
}
"""The keys whose bytes depend on modes that the program has set, which tmux knows."""
_PREFIXES = {"alt": "M-", "ctrl": "C-", "shift": "S-"}
_WITH_CTRL = {"space": b"\0", "backspace": b"\b", "/": b"\x1f", "-": b"\x1f"}


def arguments_for(key: str) -> list[str] | None:
    """The arguments for a key such as `ctrl+c`, or None if a terminal has no way to send it."""
    modifiers, base = split_key(key)
    if base in _NAMES:
        return ["".join(_PREFIXES[each] for each in modifiers) + _NAMES[base]]
    if base == "tab" and "shift" in modifiers:
        return ["BTab"]
    if base not in _BYTES and not (len(base) == 1 and base.isprintable()):
        return None
    data = _BYTES.get(base) or (base.upper() if "shift" in modifiers else base).encode()
    if "ctrl" in modifiers:
        if base in _WITH_CTRL:
            data = _WITH_CTRL[base]
        elif len(data) == 1 and b"@" <= data.upper() <= b"_":
            data = bytes([data[0] & 0x1F])
        elif base not in _BYTES:
            return None
    # A plain enter would submit the message. Agents take alt+enter for a new line, as shift+enter.
    if "alt" in modifiers or (base == "enter" and modifiers):
        data = _ESCAPE + data
    return ["-H", *(f"{byte:02x}" for byte in data)]
