"""The base of our Line API widgets."""

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from collab_tui.model.text import one_line
from collab_tui.ui.messages import LinkClicked
from collab_tui.views.lines import TONES, Line, Link


class LineView(ScrollView, can_focus=False, inherit_bindings=False):
    """Shows the lines that `draw` returns, and repaints only those that have changed.

    Each tone is a component class, so stylesheets choose its colour. A line whose first span has
    the tone `cursor` is highlighted across its width.
    """

    COMPONENT_CLASSES = set(TONES)
    ALLOW_SELECT = False
    ALLOW_MAXIMIZE = False

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._lines: list[Line] = []
        self._drawn_size = Size()
        self._titles = "", ""
        self._tone_styles: dict[tuple[str, bool], Style] = {}

    def draw(self, width: int, height: int) -> list[Line]:
        """The lines that are in view at the current scroll position."""
        raise NotImplementedError

    def redraw(self) -> None:
        """Call this when what `draw` returns may have changed."""
        if not self.size or not self.display:
            self._drawn_size = Size()  # it is drawn when it is next painted
            return
        old_lines = self._lines
        self._draw_for(self._viewport_size())
        # A line that is repainted with its border need not be cut in pieces, which is quicker.
        left, width = -self.styles.gutter.left, self.outer_size.width
        changed = [
            Region(left, y, width, 1)
            for y in range(self.size.height)
            if old_lines[y : y + 1] != self._lines[y : y + 1]
        ]
        if changed:
            self.refresh(*changed)

    def _viewport_size(self) -> Size:
        return self.scrollable_content_region.size

    def _draw_for(self, size: Size) -> None:
        self._drawn_size = size
        self._lines = self.draw(*size)

    def set_titles(self, title: str, subtitle: str = "") -> None:
        """Set the border's titles, as plain text. Setting either repaints the whole widget."""
        if title != self._titles[0]:
            self.border_title = Content(one_line(title))
        if subtitle != self._titles[1]:
            self.border_subtitle = Content(one_line(subtitle))
        self._titles = title, subtitle

    def watch_scroll_x(self, old_value: float, new_value: float) -> None:
        self.horizontal_scrollbar.position = new_value
        self.scrolled()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        self.vertical_scrollbar.position = new_value
        self.scrolled()

    def scrolled(self) -> None:
        """Called when the scroll position has changed."""
        self.redraw()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._tone_styles.clear()

    def render_lines(self, crop: Region) -> list[Strip]:
        if (size := self._viewport_size()) != self._drawn_size:
            self._draw_for(size)
            self.refresh()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else []
        on_cursor = bool(line) and line[0].tone == "cursor"
        segments = [Segment(text, self._style(tone, on_cursor)) for text, tone, _ in line if text]
        return Strip(segments).adjust_cell_length(self.size.width, self._style("plain", on_cursor))

    def _style(self, tone: str, on_cursor: bool) -> Style:
        # Textual's own cache of these is emptied by every refresh.
        if (tone, on_cursor) not in self._tone_styles:
            style = self.get_component_rich_style(tone)
            if on_cursor:
                style += Style(bgcolor=self.get_component_rich_style("cursor").bgcolor)
            self._tone_styles[tone, on_cursor] = style
        return self._tone_styles[tone, on_cursor]

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or offset.y >= len(self._lines):
            return
        if link := _link_at(self._lines[offset.y], offset.x):
            self.post_message(LinkClicked(link))
            if event.chain == 2 and link[0] == "pick":
                self.post_message(LinkClicked(("open",)))


def _link_at(line: Line, x: int) -> Link:
    """The link of the span at `x`. A `pick` link in a row's cursor column covers the whole row."""
    for part in line:
        if 0 <= x < cell_len(part.text) and part.link:
            return part.link
        x -= cell_len(part.text)
    is_row = bool(line) and line[0].link[:1] == ("pick",) and len(line[0].text) == 1
    return line[0].link if is_row else ()
