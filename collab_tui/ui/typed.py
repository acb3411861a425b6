"""A line being typed."""

from collab_tui.model.text import one_line


def edited(text: str, key: str) -> str | None:
    """The line after a key, or None if the key does not edit."""
    if key == "backspace":
        return text[:-1]
    if key == "ctrl+u":
        return ""
    if key == "ctrl+w":
        return text[: text.rstrip().rfind(" ") + 1]
    return text + (" " if key == "space" else key) if len(key) == 1 or key == "space" else None


def pasted(text: str, addition: str) -> str:
    return text + one_line(addition)[:200]
