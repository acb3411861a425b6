"""What a `board_ext.py` builds, as a panel."""

import html
import re

from collab_tui.model.blocks import Cell, fields, prose
from collab_tui.model.records import Panel
from collab_tui.sources.parsing import Loose, Model

TITLE = "board_ext.py"


class _Chip(Model):
    name: Loose[str] = ""
    label: Loose[str] = ""
    up: Loose[bool | None] = None
    ok: Loose[str] = ""
    bad: Loose[str] = ""
    detail: Loose[str] = ""
    detail2: Loose[str] = ""
    tip: Loose[str] = ""


class _Paragraph(Model):
    text: Loose[str] = ""
    tone: Loose[str] = ""


class Front(Model):
    title: Loose[str] = ""
    tag: Loose[str] = ""
    tip: Loose[str] = ""
    chips: tuple[_Chip, ...] | None = None
    paragraphs: tuple[_Paragraph, ...] | None = None
    triggers: tuple[_Chip, ...] | None = None


def _plain(markup: str) -> str:
    """It was written for a web page."""
    return html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", re.sub(r"(?i)<br\s*/?>", " ", markup)))


def _state(chip: _Chip, words: str) -> Cell:
    said = _plain(" · ".join(filter(None, [words, chip.detail, chip.detail2, chip.tip])))
    if chip.up is None:
        return Cell(f"? {said}", "warn")
    return Cell(f"✓ {said}", "good") if chip.up else Cell(f"✗ {said}", "bad")


def panel_of(front: Front) -> Panel:
    blocks = (
        fields(
            "", *((_plain(c.label), _state(c, c.ok if c.up else c.bad)) for c in front.chips or ())
        ),
        prose(
            "",
            *(
                Cell(_plain(p.text), "warn" if p.tone == "warn" else "plain")
                for p in front.paragraphs or ()
            ),
        ),
        fields("Triggers", *((_plain(t.name), _state(t, t.label)) for t in front.triggers or ())),
        prose("", Cell(_plain(front.tip), "muted") if front.tip else ""),
    )
    return Panel(
        "extension",
        "Extensions",
        _plain(front.title) or TITLE,
        _plain(front.tag),
        blocks=blocks,
        order=90,
    )


def notice(summary: str) -> Panel:
    return Panel("extension", "Extensions", TITLE, summary, "warn", order=90)
