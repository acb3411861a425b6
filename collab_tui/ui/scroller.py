"""A scroll position in a list of lines."""

from collab_tui.views.blocks import Layout
from collab_tui.views.lines import Line

_END = 1 << 30


class Scroller:
    """With `follow`, it stays at the end as lines arrive, until the operator scrolls up."""

    def __init__(self, follow: bool = False) -> None:
        self._follow = follow
        self._offset = _END if follow else 0
        self._height = 1
        self._last = 0
        self.layout = Layout()
        """For the blocks that it scrolls."""

    @property
    def position(self) -> str:
        """Which ways there is more."""
        at = min(self._offset, self._last)
        arrows = "↑" * (at > 0) + "↓" * (at < self._last)
        return f"{arrows} more" if arrows else ""

    def crop(self, lines: list[Line], height: int) -> list[Line]:
        self._height, self._last = height, max(len(lines) - height, 0)
        start = min(self._offset, self._last)
        return lines[start : start + height]

    def act(self, action: str) -> bool:
        """Whether the action was a way of scrolling."""
        page = max(self._height - 1, 1)
        steps = {
            "up": -1,
            "down": 1,
            "page_up": -page,
            "page_down": page,
            "first": -_END,
            "last": _END,
        }
        if action not in steps:
            return False
        self._offset = max(min(min(self._offset, self._last) + steps[action], self._last), 0)
        if self._follow and self._offset == self._last:
            self._offset = _END
        return True
