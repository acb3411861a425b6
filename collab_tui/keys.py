"""Every key of the dashboard. The help screen and the key reference are made from this."""

from collections.abc import Mapping
from typing import NamedTuple


class Binding(NamedTuple):
    action: str
    keys: tuple[str, ...]
    does: str


GROUPS: dict[str, tuple[Binding, ...]] = {
    "Go to": (
        Binding("previous_workspace", ("[",), "Previous workspace"),
        Binding("next_workspace", ("]",), "Next workspace"),
        Binding("previous_view", ("shift+tab",), "Previous view"),
        Binding("next_view", ("tab",), "Next view"),
        Binding("runs", ("r",), "Runs"),
        Binding("claims", ("c",), "Claims"),
        Binding("sessions", ("s",), "Sessions"),
        Binding("problems", ("!",), "Problems: what could not be read"),
    ),
    "Move": (
        Binding("up", ("up", "k"), "Up"),
        Binding("down", ("down", "j"), "Down"),
        Binding("left", ("left",), "Left in a graph; else the previous view"),
        Binding("right", ("right",), "Right in a graph; else the next view"),
        Binding("page_up", ("pageup",), "A page up"),
        Binding("page_down", ("pagedown",), "A page down"),
        Binding("first", ("g", "home"), "To the top"),
        Binding("last", ("G", "end"), "To the end"),
        Binding("open", ("enter",), "Open the selected item"),
        Binding("back", ("escape",), "Go back, or clear the filter and marks"),
    ),
    "Act": (
        Binding("release", ("x",), "Release the selected claim, or the selected run's lease"),
        Binding("undo", ("u",), "Undo this workspace's last release"),
        Binding("copy_id", ("i",), "Copy the selected item's id"),
        Binding("copy_command", ("Y",), "Copy the suggested command"),
        Binding("edit", ("e",), "Reply to a request for a human, in your editor"),
        Binding("reload", ("ctrl+r",), "Check every file again now"),
    ),
    "Other": (
        Binding("help", ("?",), "Help"),
        Binding("quit", ("q", "ctrl+c"), "Quit"),
    ),
}

DEFAULTS = {binding.action: binding.keys for group in GROUPS.values() for binding in group}


class Keymap:
    """The default keys with the user's own over them. A key that the user binds wins."""

    def __init__(self, rebound: Mapping[str, tuple[str, ...]] | None = None) -> None:
        rebound = rebound or {}
        taken = {key for keys in rebound.values() for key in keys}
        self.keys = {
            action: rebound.get(action, tuple(key for key in keys if key not in taken))
            for action, keys in DEFAULTS.items()
        }
        self.actions = {key: action for action, keys in self.keys.items() for key in keys}

    def label(self, action: str) -> str:
        key = next(iter(self.keys[action]), "")
        return "esc" if key == "escape" else key
