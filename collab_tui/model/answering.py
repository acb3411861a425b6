"""What passes between the dashboard and an agent's pane: pictures one way, and keys the other."""

from typing import Literal, NamedTuple

LONGEST_PASTE = 100_000
"""In bytes. It also limits all that is sent in one request."""
MOST_STROKES = 1000
"""In one request."""

ARROWS = frozenset({"up", "down", "left", "right"})
_EDITING_KEYS = ARROWS | {"home", "end", "pageup", "pagedown", "backspace", "delete"}

Absence = Literal["gone", "other_session", "stopped", "background", "other_program"]
"""Why a pane is not showing the agent. It is then neither read nor typed into."""
Hindrance = Literal["", Absence, "synchronized", "copy_mode", "input_off", "no_keys", "read_only"]
"""Why no key can be sent just now."""
Halt = Literal["", "answered", "prompt_changed", "not_reading", "pane_changed", "uncertain"]
"""Why the keys that were typed ahead must not follow those that were sent."""


class Stroke(NamedTuple):
    """Some typed text, a paste, or a key that has a name, such as `ctrl+c` or `shift+tab`."""

    kind: Literal["text", "paste", "key"]
    value: str

    @property
    def size(self) -> int:
        return len(self.value.encode(errors="replace"))

    @property
    def could_answer(self) -> bool:
        """Whether it could close a prompt, as opposed to moving about in one."""
        return self.kind != "key" or self.value not in _EDITING_KEYS


ESCAPE = Stroke("key", "escape")


class StyledText(NamedTuple):
    text: str
    style: str
    """In Rich's notation, such as `bold color(2) on #102030`."""


class Picture(NamedTuple):
    """What a pane shows. It holds no escape sequence."""

    rows: tuple[tuple[StyledText, ...], ...]
    width: int
    cursor_x: int
    cursor_y: int
    shows_cursor: bool
    digest: str


class Look(NamedTuple):
    """How an agent's pane stands, after any keys that were to be sent."""

    picture: Picture | None = None
    """None if it is the one that the caller has, or if the pane is not showing the agent."""
    prompt: str = ""
    """A digest of the question that is open, if one is. Keys are sent along with it."""
    hindrance: Hindrance = ""
    sent: int = 0
    """How many of the strokes were sent. With no hindrance and no halt, the rest may follow."""
    halt: Halt = ""
