"""The one widget: it shows the lines that a function gives it, and repaints only what changed."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Self

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from collab_tui.model.text import one_line
from collab_tui.ui.frame import Frame, separable
from collab_tui.views.lines import TONES, Line, Span

Draw = Callable[[int, int], list[Line]]
"""From a width and a height to lines."""


class Canvas(Widget):
    """A line whose first span has the tone `cursor` is highlighted across its width."""

    COMPONENT_CLASSES: ClassVar[set[str]] = set(TONES)
    ALLOW_SELECT = False

    class Followed(Message):
        """A click on a link, or a turn of the wheel."""

        def __init__(self, link: tuple[object, ...]) -> None:
            super().__init__()
            self.link = link

    def __init__(self, draw: Draw, id: str, wheel: str = "") -> None:
        super().__init__(id=id)
        self.lines: list[Line] = []
        self._draw = draw
        self._wheel = wheel
        self._drawn_for = Size()
        self._titles = "", ""
        self._room = 0
        self._tones: dict[tuple[bool, bool], dict[str, Style | None]] = {}
        self._frame: Frame | None = None
        self._framed_by: object = None
        self._strips: dict[tuple[Span, ...], Strip] = {}
        """The lines on screen. One that only moves, as in a scroll, is not made again."""

    def redraw(self) -> None:
        width, height = self._drawn_for = self.size
        if not width and not self._room:
            return
        before, self.lines = (
            self.lines,
            self._draw(width or self.screen.size.width, self._room or height),
        )
        if self._room and len(self.lines) != len(before):
            self.refresh(layout=True)
            return
        changed = [y for y in range(height) if before[y : y + 1] != self.lines[y : y + 1]]
        if changed:
            # With its sides, a line goes out whole, which is quicker than cutting it.
            left, whole = -self.styles.gutter.left, self.outer_size.width
            self.refresh(*(Region(left, y, whole, 1) for y in changed))

    def entitle(self, title: str, subtitle: str = "") -> None:
        if title != self._titles[0]:
            self.border_title = Content(one_line(title))
        if subtitle != self._titles[1]:
            self.border_subtitle = Content(one_line(subtitle))
        self._titles = title, subtitle

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        """With `height: auto`, as many lines as are drawn when given the whole screen."""
        self._room = max(viewport.height - self.styles.gutter.height, 1)
        return len(self._draw(width, self._room))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._tones, self._strips, self._frame = {}, {}, None

    def refresh(self, *regions: Region, **options: bool) -> Self:
        if not regions:
            self._frame = None
        return super().refresh(*regions, **options)

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.size != self._drawn_for:
            width, height = self._drawn_for = self.size
            self.lines = self._draw(width, self._room or height)
            self._frame = None
        if self._frame is None and self._drawn_for and separable(self):
            self._frame = Frame(self, super().render_lines)
        frame = self._frame
        if frame is None or crop != frame.region:
            return super().render_lines(crop)
        if (shape := (frame.region, frame.sides)) != self._framed_by:
            self._framed_by, self._strips = shape, {}
        height = self._drawn_for.height
        lines = [*map(tuple, self.lines[:height]), *[()] * (height - len(self.lines))]
        self._strips = strips = {
            line: self._strips.get(line) or frame.around(self._segments(line, frame))
            for line in dict.fromkeys(lines)
        }
        return [*frame.top, *map(strips.__getitem__, lines), *frame.bottom]

    def render_line(self, y: int) -> Strip:
        line = self.lines[y] if y < len(self.lines) else []
        return Strip(self._segments(line, None), self._drawn_for.width)

    def _segments(self, line: Sequence[Span], frame: Frame | None) -> list[Segment]:
        selected = bool(line) and line[0].tone == "cursor"
        styles = self._tones.setdefault((selected, frame is None), {})
        if not styles.keys() >= (tones := {"plain", *[part.tone for part in line]}):
            styles |= {tone: self._style(tone, selected, frame) for tone in tones}
        segments = [Segment(text, styles[tone]) for text, tone, _ in line if text]
        return Segment.adjust_line_length(segments, self._drawn_for.width, styles["plain"])

    def _style(self, tone: str, selected: bool, frame: Frame | None) -> Style | None:
        style = self.get_component_rich_style(tone)
        if selected:
            style += Style(bgcolor=self.get_component_rich_style("cursor").bgcolor)
        return frame.filtered(style) if frame else style

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or offset.y >= len(self.lines) or not self.lines[offset.y]:
            return
        line = self.lines[offset.y]
        link, x = (line[0].link if line[0].link[:1] == ("pick",) else ()), offset.x
        for part in line:
            if 0 <= x < cell_len(part.text):
                link = part.link or link
            x -= cell_len(part.text)
        if link:
            self.post_message(self.Followed(link))
            if event.chain == 2 and link[0] == "pick":
                self.post_message(self.Followed(("open",)))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(self.Followed((f"{self._wheel}down",)))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(self.Followed((f"{self._wheel}up",)))
