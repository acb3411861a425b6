"""For widgets that only lie behind canvases. Textual would go through their lines at each frame."""

from typing import Self

from textual.containers import Container
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


class Backdrop(Widget):
    _kept: tuple[Region, list[Strip]] | None = None

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._kept = None

    def refresh(self, *regions: Region, **options: bool) -> Self:
        self._kept = None
        return super().refresh(*regions, **options)

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._kept is None or self._kept[0] != crop:
            self._kept = crop, super().render_lines(crop)
        return self._kept[1]


class Body(Container, Backdrop):
    pass
