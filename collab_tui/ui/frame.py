"""A widget's border and padding, drawn once by Textual and then put around any line.

Textual resolves a widget's styles anew for each line that it paints, which is most of a frame.
"""

from collections.abc import Callable

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

_OUTLINES = ("outline_top", "outline_right", "outline_bottom", "outline_left")
_EFFECTS = ("tint", "text_opacity", "hatch", *_OUTLINES)


def separable(widget: Widget) -> bool:
    """Not if a stylesheet has something drawn over the content."""
    return widget.opacity == 1 and not any(map(widget.styles.has_rule, _EFFECTS))


class Frame:
    """It holds until the widget's size, style or title changes."""

    def __init__(self, widget: Widget, render: Callable[[Region], list[Strip]]) -> None:
        gutter, (width, height) = widget.styles.gutter, widget.outer_size
        self.region = Region(0, 0, width, height)
        *self.top, first = render(Region(0, 0, width, gutter.top + 1))
        self.bottom = render(Region(0, height - gutter.bottom, width, gutter.bottom))
        self.sides = [*first.crop(0, gutter.left)], [*first.crop(width - gutter.right)]
        self._filters = widget.get_line_filters()
        self._background = widget.background_colors[1]

    def filtered(self, style: Style) -> Style | None:
        """As it goes to the terminal: without colour, for one, under `NO_COLOR`."""
        sample = [Segment(" ", style)]
        for each in self._filters:
            sample = each.apply(sample, self._background)
        return sample[0].style

    def around(self, content: list[Segment]) -> Strip:
        return Strip([*self.sides[0], *content, *self.sides[1]], self.region.width)
