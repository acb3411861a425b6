"""Every key of the dashboard. The help screen and the key reference are made from this."""

from collections.abc import Mapping
from typing import NamedTuple


class Binding(NamedTuple):
    action: str
    keys: tuple[str, ...]
    does: str


GROUPS: dict[str, tuple[Binding, ...]] = {
    "Go to": (
        Binding("overview", ("0",), "The overview: what needs you"),
        Binding("previous_workspace", ("[",), "Previous workspace"),
        Binding("next_workspace", ("]",), "Next workspace"),
        Binding("previous_view", ("shift+tab",), "Previous view"),
        Binding("next_view", ("tab",), "Next view"),
        Binding("runs", ("r",), "Runs"),
        Binding("claims", ("c",), "Claims"),
        Binding("sessions", ("s",), "Sessions"),
        Binding("schedules", ("t",), "Schedules"),
        Binding("cost", ("$",), "Cost"),
        Binding("lessons", ("l",), "Lessons"),
        Binding("rules", ("L",), "Rule cards"),
        Binding("memories", ("m",), "Memories"),
        Binding("proposals", ("p",), "Proposals"),
        Binding("releases", ("R",), "Past releases"),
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
        Binding(
            "back", ("escape",), "Close a page; clear the filter and marks; go to the overview"
        ),
    ),
    "Find": (
        Binding("filter", ("/",), "Filter the list"),
        Binding("palette", ("ctrl+p",), "Find a workspace, run, claim, session or action"),
        Binding("sort", ("S",), "Sort by the next column"),
        Binding("reverse", ("~",), "Reverse the order"),
        Binding("fold", ("z",), "Fold a graph's finished beginning"),
    ),
    "Act": (
        Binding("release", ("x",), "Release the marked or selected claims, or a run's lease"),
        Binding("undo", ("u",), "Undo the last release here; in Releases, the selected one"),
        Binding("mark", ("space",), "Mark a row, to release or dismiss several"),
        Binding("mark_all", ("*",), "Mark every row that is shown"),
        Binding("dismiss", ("d",), "Dismiss an item until it changes, or restore it"),
        Binding("copy_id", ("i",), "Copy the selected item's id"),
        Binding("copy_command", ("Y",), "Copy the suggested command"),
        Binding("edit", ("e",), "Reply to a request for a human, in your editor"),
        Binding("resolve", ("V",), "Resolve the selected lesson"),
        Binding("mute", ("M",), "Mute the selected lesson"),
        Binding("reactivate", ("A",), "Reactivate the selected lesson"),
        Binding("refresh", ("F",), "Have the lessons' summaries written again"),
        Binding("reload", ("ctrl+r",), "Check every file again now"),
    ),
    "Other": (
        Binding("theme", ("T",), "Switch between the dark and the light theme"),
        Binding("private", ("P",), "Hide or show conversation text, for screen sharing"),
        Binding("help", ("?",), "Help"),
        Binding("suspend", ("ctrl+z",), "Go back to the shell; `fg` returns"),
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
