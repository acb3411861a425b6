"""The text of the help page."""

from collab_tui.keys import Keymap
from collab_tui.model.blocks import Block, Cell, fields

_UNLISTED_KEYS = {
    "Go to": [
        ("1-9", "Workspace by number"),
        ("a-z", "Any other view, by the letter beside its name"),
    ]
}
_GLOSSARY = (
    fields(
        "A paused run",
        ("resuming", "Its lease holder is alive."),
        ("suspended", "No live lease holder, but nodes are still marked as running."),
        ("paused", "No live lease holder, and nothing is running."),
    ),
    fields(
        "A claim's verdict",
        ("alive", Cell("The holder is there.", "good")),
        ("dead", Cell("The process or session has ended.", "bad")),
        ("expired", Cell("The claim is overdue and its holder is not at work.", "bad")),
        ("reused", Cell("The pid now belongs to another process.", "bad")),
        ("unknown", Cell("It cannot be judged from here.", "warn")),
    ),
)


def help_blocks(keymap: Keymap) -> list[Block]:
    blocks = []
    for title, actions in keymap.groups().items():
        rows = [(" ".join(keymap.keys[action.id]), action.description) for action in actions]
        blocks.append(fields(title, *_UNLISTED_KEYS.get(title, []), *rows))
    return [*blocks, *_GLOSSARY]
