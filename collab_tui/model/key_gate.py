"""Decides whether a key was meant for what is on screen now, or for something before it."""

import math
from collections.abc import Iterable

from collab_tui.model.answering import ARROWS, Stroke

REPEAT_GAP = 0.7
"""Seconds within which the same key counts as doubled or held. X11 first repeats after 0.66."""
TYPING_GAP = 0.3
"""Seconds within which any key counts as more of the same typing."""
REACTION_TIME = 0.4
"""Seconds that a person needs to notice a prompt which has come up, and to hold back a key."""


class KeyGate:
    """Admits a key only if the burst of keys that it belongs to began after the gate opened.

    A burst is a doubled or held key. While a prompt shows, it is also any unbroken typing, since
    a person goes on for a few letters before noticing that a prompt has come up.
    An arrow answers nothing, so it is admitted within a burst, but the burst goes on through it.
    """

    def __init__(self) -> None:
        self._opened_at = math.inf
        self._shows_a_prompt = False
        self._distrusted: dict[Stroke, float] = {}
        self._last: Stroke | None = None
        self._last_at = self._burst_began_at = -math.inf

    def open(self, at: float, shows_a_prompt: bool) -> None:
        """Call this once the operator can see what keys would now act on."""
        self._opened_at, self._shows_a_prompt = at, shows_a_prompt

    def close(self) -> None:
        self._opened_at = math.inf

    def distrust(self, strokes: Iterable[Stroke], at: float) -> None:
        """Say that one of these keys was just used for something else, and may still be held."""
        self._distrusted |= dict.fromkeys(strokes, at)

    def admits(self, stroke: Stroke, at: float) -> bool:
        """Note a key that was pressed at this time, and return whether it may be sent."""
        gap = at - self._last_at
        is_arrow = stroke.kind == "key" and stroke.value in ARROWS
        if stroke == self._last and not is_arrow:
            continues_a_burst = gap < REPEAT_GAP
        else:
            continues_a_burst = self._shows_a_prompt and gap < TYPING_GAP
        if not continues_a_burst:
            self._burst_began_at = at
        if at - self._distrusted.get(stroke, -math.inf) < REPEAT_GAP:
            self._burst_began_at = -math.inf
        self._last, self._last_at = stroke, at
        return (at if is_arrow else self._burst_began_at) >= self._opened_at
