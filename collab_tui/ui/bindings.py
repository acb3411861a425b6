"""Textual bindings, made from the `Action` records.

Every binding has priority. Textual runs such a binding as soon as its key arrives, whereas an
ordinary one waits behind all the keys that were typed ahead. See also `key_order.py`.
"""

from collections.abc import Iterable
from dataclasses import replace

from textual.binding import Binding, BindingType
from textual.widgets import Input

from collab_tui.key_names import split_key
from collab_tui.keys import ACTIONS, Keymap
from collab_tui.model.actions import Action
from collab_tui.ui.textual_compat import name_of_character
from collab_tui.views.lines import Link

_NO_KEY = "no-key"
"""Textual's keymap cannot unbind an action, so it is bound to a key that does not exist."""
_WORKSPACE_NUMBERS = "123456789"
_METHOD_NAMES = {
    "dismiss": "dismiss_alert",  # every Textual screen has an `action_dismiss`, which closes it
    "palette": "command_palette",
    "suspend": "suspend_process",
}
MOVEMENT = ("up", "down", "page_up", "page_down", "first", "last")


def binding(action: Action, call: str) -> Binding:
    """The binding that runs `call`, a Textual action string, on an action's default keys."""
    keys = _textual_keys(action.keys)
    return Binding(keys, call, action.description, priority=True, id=action.id)


def bindings(*action_ids: str, namespace: str = "") -> list[BindingType]:
    """Bindings that run each action's `action_<id>` method, by default on the bound widget."""
    prefix = f"{namespace}." if namespace else ""
    return [binding(ACTIONS[name], prefix + _METHOD_NAMES.get(name, name)) for name in action_ids]


def command_binding(command: Action) -> Binding:
    """Only the keymap gives it a key, so it follows the config, and goes when its command does."""
    call = f"user_command({command.id!r})"
    return Binding(f"{_NO_KEY}-{command.id}", call, priority=True, id=command.id)


def workspace_number_bindings() -> list[BindingType]:
    return [
        Binding(digit, f"app.go_to({digit})", priority=True, id=f"workspace-{digit}")
        for digit in _WORKSPACE_NUMBERS
    ]


def fixed(keys: str, call: str) -> Binding:
    """A binding that the config cannot change, such as a dialog's."""
    return Binding(keys, call, priority=True)


LEAVING_BINDINGS = [fixed("ctrl+c", "app.quit"), fixed("ctrl+z", "app.suspend_process")]
"""For dialogs and text fields, where the screen's own bindings do not apply."""
EDITING_BINDINGS = [
    *(replace(each, priority=True) for each in Binding.make_bindings(Input.BINDINGS)),
    *LEAVING_BINDINGS,
]
"""`Input`'s bindings, with priority. Its ctrl+c copies if text is selected, and else passes."""


def link_to(action: Action) -> Link:
    """The link that runs an action, for its hint and for the palette."""
    if action.words:
        return "user_command", action.id
    if action.run:
        return "source_action", action.id
    return (_METHOD_NAMES.get(action.id, action.id),)


def textual_keymap(keymap: Keymap) -> dict[str, str]:
    """What `App.set_keymap` takes: the keys of each binding whose keys are not its defaults."""
    changed = {
        action.id: _textual_keys(keymap.keys[action.id])
        for action in keymap.actions.values()
        if action.words or keymap.keys[action.id] != action.keys
    }
    taken_digits = keymap.owners.keys() & set(_WORKSPACE_NUMBERS)
    return changed | {f"workspace-{digit}": _NO_KEY for digit in taken_digits}


def _textual_keys(keys: Iterable[str]) -> str:
    return ",".join(map(_textual_key, keys)) or _NO_KEY


def _textual_key(key: str) -> str:
    """Textual names punctuation in words, as in `ctrl+right_square_bracket`."""
    if key == "ctrl+@":
        return key  # the one exception
    modifiers, base = split_key(key)
    return "+".join([*modifiers, name_of_character(base) if len(base) == 1 else base])
